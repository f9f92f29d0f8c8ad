#include "preload/inspect/debug_descriptor.h"

#include <string.h>

#include "preload/inspect/debug_layout.h"
#include "preload/inspect/state_reader.h"
#include "preload/inspect/version.h"
#include "syscall_shims/dispatch/start.h"
#include "syscall_shims/futex/kernel_mode.h"

struct activation_state activation_state;
PER_PROCESS struct recorder_control recorder_control;

__attribute__((visibility("default"))) const struct debug_descriptor goro_debug_descriptor = {
    .version = GORO_BUILD_VERSION,
    .layout = {DEBUG_LAYOUT},
    .is_running = &shims_are_running,
    .activation_state = &activation_state,
    .g_table = &g_table,
    .threads = &threads,
    .m_table = &m_table,
    .group_table = &group_table,
    .traps = &trap_log,
    .kernel_mode = &kernel_mode,
    .recorder_control = &recorder_control,
};

static bool read_local_memory(void *destination, const void *source, size_t size) {
    memcpy(destination, source, size);
    return true;
}

const struct state_reader local_state_reader = {read_local_memory, &goro_debug_descriptor};
