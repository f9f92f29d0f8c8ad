// Telling sysmon when to scan. sysmon has no periodic tick, and sleeps until the earliest request.
//
// A caller first publishes the state that needs a scan, and then makes its request. sysmon clears the
// requests before each scan, and derives the time of the next one from the state that it finds. A request
// moves a POSIX timer that signals sysmon, so one that is cancelled in time costs no context switch.
#pragma once

#include "runtime/kthread/m.h"

// Requests a scan no later than the monotonic `deadline`.
void sysmon_request_scan(int64_t deadline);

// The same, on behalf of a running P. sysmon_cancel_p_scan withdraws all such requests, if `is_needed`
// returns false when it is called after a fence.
void sysmon_request_p_scan(int64_t deadline);
void sysmon_cancel_p_scan(int64_t now, bool (*is_needed)(void));

// Wakes sysmon if its periodic work is due at `now`. Running Ms call this, so that an idle process never
// wakes.
void sysmon_check_reclaim_time(int64_t now);

// The *start-up period* lasts until shortly after activation, and many processes end within it. Meanwhile
// sysmon ignores its event sources, since each of the traps that create the first thread would wake it, and
// it stands in for the watcher, so that no second shared M is started. This returns the end of the period,
// which moves with `now` until sysmon_alarm_finish_activation is called.
int64_t sysmon_get_startup_end(int64_t now);
void sysmon_alarm_finish_activation(int64_t now);

// The rest is for sysmon.

// `may_create_timer` is false under a seccomp filter.
void sysmon_alarm_init(struct m *sysmon, bool may_create_timer);
void sysmon_alarm_begin_scan(void);

// Returns the time until which sysmon may sleep: `deadline`, unless a request has come during the scan.
int64_t sysmon_alarm_end_scan(int64_t deadline);

void sysmon_alarm_set_reclaim_time(int64_t time);
bool sysmon_alarm_is_reclaim_requested(void);
void sysmon_alarm_clear_reclaim_request(void);
bool sysmon_alarm_take_signal_report(void);
