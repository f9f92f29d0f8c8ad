// A snapshot of the scheduler's statistics, and its output formats.
#pragma once

#include "preload/inspect/names.h"
#include "preload/inspect/output.h"
#include "preload/inspect/state_reader.h"
#include "preload/patch/trap_log.h"
#include "runtime/core/stats.h"

enum { SUMMARY_MAX_LOCKED_GS = 64 };

enum phase {
    PHASE_DORMANT, // no thread has been created
    PHASE_RUNNING,
    PHASE_ENDED,
};

struct locked_g {
    uint64_t tid;
    struct lock_causes lock;
    struct thread_name name;
};

struct summary {
    uint64_t pid;
    struct thread_name program_name; // of the main thread at activation
    enum phase phase;
    int64_t timestamp; // monotonic
    uint64_t uptime;
    enum kernel_mode_reason kernel_mode_reason;
    uint64_t kernel_mode_uptime; // when the mode was entered

    uint64_t live, created, by_state[G_STATE_COUNT];
    uint64_t locked, locked_by_reason[LOCK_REASON_COUNT];
    struct locked_g first_locked[SUMMARY_MAX_LOCKED_GS];

    struct m_counts ms;
    struct scheduler_snapshot scheduler;
    struct p_snapshot p_totals; // includes retired Ps
    struct p_snapshot ps[MAX_P_COUNT];

    uint64_t handoffs;
    struct stats stats;
    struct trap_log traps;
};

// `pid` is the process's id in the caller's pid namespace.
void summary_collect(struct summary *summary, const struct state_reader *reader, int pid);

// The same without the counts by G state and lock reason, which require a scan of all Gs.
void summary_collect_scheduler(struct summary *summary, const struct state_reader *reader, int pid);

// The percentage of time for which a P was busy since `previous`, or since activation if that is NULL.
uint64_t summary_get_load_percent(const struct summary *summary, const struct summary *previous,
                                  size_t p_index);

uint64_t stats_get_handoff_count(const struct stats *counters);
uint64_t histogram_get_sample_count(const struct histogram *histogram);
uint64_t histogram_get_midpoint(unsigned bucket);

// The midpoint of the bucket that contains the percentile, or 0 if there are no samples.
uint64_t histogram_get_percentile(const struct histogram *histogram, unsigned percent);

void summary_write_json(struct output *out, const struct summary *summary);

// Leaves the object open after its last member, for the caller to add more and then write "\n}\n".
void summary_write_json_members(struct output *out, const struct summary *summary);

void summary_write_text(struct output *out, const struct summary *summary);

// The two parts of summary_write_text. Unless `previous` is NULL, each counter also shows its rate since
// then.
void summary_write_overview(struct output *out, const struct summary *summary,
                            const struct summary *previous);
void summary_write_details(struct output *out, const struct summary *summary, const struct summary *previous);

// Writes one line, modelled on Go's GODEBUG=schedtrace.
void summary_write_schedtrace(struct output *out, const struct summary *summary);

// Writes each reason with its call, such as "affinity (sched_setaffinity), children (clone)".
void lock_causes_write_text(struct output *out, const struct lock_causes *lock);
