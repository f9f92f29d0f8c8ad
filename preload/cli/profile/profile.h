// The samples of a profile, aggregated by thread and stack. Equal texts, locations and stacks are stored
// once, and nothing is freed.
#pragma once

#include "preload/cli/symbols.h"
#include "preload/cli/unwind.h"
#include "preload/inspect/recording.h"

// Valid UTF-8 with no control character, whatever it was made from.
struct text {
    const char *characters;
    uint64_t id; // from 0, which is the empty text
    struct text *next;
};

struct source_frame {
    const struct text *function, *file;
    int line;
};

// An address in the program, or a pseudo-frame such as a wait reason.
struct location {
    uintptr_t pc;             // 0 for a pseudo-frame
    const struct text *label; // NULL unless it is a pseudo-frame
    uint64_t id;              // from 1
    struct location *next;

    // Set by profile_resolve_symbols.
    Dwfl_Module *module;
    size_t frame_count;
    struct source_frame *frames; // from the innermost inlined function outwards
};

struct stack {
    size_t depth;
    const struct location *locations[]; // from the innermost outwards
};

struct sample {
    int tid; // 0 for time that belongs to no thread
    const struct text *thread_name;
    const struct stack *stack;
    const struct location *reason; // a pseudo-frame above the stack, or NULL
    int64_t time_ns;
    struct sample *next;
};

struct profile {
    const char *type_name; // "cpu", "block", "mutex" or "sched"
    struct recording_request request;
    int pid;
    int64_t start_realtime, duration_ns, total_ns;
    size_t sample_count;
    // Texts and locations are listed in the order of their ids.
    struct text *texts;
    struct location *locations;
    struct sample *samples;
};
extern struct profile profile;

const struct text *profile_add_text(const char *untrusted);
const struct location *profile_add_pseudo_frame(const char *untrusted_label);
const struct stack *profile_add_stack(const struct call_stack *call_stack);

// Adds `sample->time_ns` to the sample that has the same other members.
void profile_add_sample(const struct sample *sample);

// Call once, after the last sample.
void profile_resolve_symbols(void);

// Stores the sample's function names and reason in `names`, from the outermost inwards, and returns their
// number.
enum { MAX_NAME_COUNT = 4 * MAX_STACK_DEPTH };
size_t sample_list_names(const struct sample *sample, const struct text *names[MAX_NAME_COUNT]);

// The share of `total_ns`.
double profile_get_percent(int64_t time_ns);

// Writes the type, the pid, the total and the duration, with no newline.
void profile_write_title(struct output *out);
