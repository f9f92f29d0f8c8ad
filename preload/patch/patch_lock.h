// The patcher's lock. It serializes all writes to code, trampolines and the site table, and excludes changes
// to the protection of code. A signal handler may only try it.
#pragma once

#include "runtime/base/lock.h"

extern struct lock patch_lock;

#define ASSERT_PATCH_LOCK_HELD() ASSERT(load_relaxed(&patch_lock.is_held))
