// What an M does when it has no G to run.
#pragma once

#include "runtime/sched/p.h"

// Makes the M's P idle, if it has one, and sleeps as a spare: for that P's timers, in the poller, or as the
// watcher. Returns when there may be work. The M then has a P, unless none was idle or it must lock or exit.
void wait_for_work(struct m *self);
