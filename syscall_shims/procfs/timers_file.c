#include "syscall_shims/procfs/timers_file.h"

#include "syscall_shims/signal_calls/posix_timers.h"

// Each timer has the lines "ID: id", "signal: number/value", "notify: signal/tid.number" and "ClockID: id".
void timers_file_edit(const char *kernel_text, struct string_buffer *text) {
    uint64_t id = 0;
    struct timer_target target = {0};
    for (const char *line = kernel_text, *end; *(end = string_find_byte(line, '\n')); line = end + 1) {
        const char *id_text = string_skip_prefix(line, "ID: ");
        if (id_text && string_parse_number(id_text, 10, &id))
            target = posix_timers_get_target((int)id);
        if (sysmon_owns_timer((int)id))
            continue;
        if (target.tid && string_skip_prefix(line, "signal: ")) {
            string_buffer_append_format(text, "signal: %d", target.signal);
            line = string_find_byte(line, '/');
        } else if (target.tid && string_skip_prefix(line, "notify: ")) {
            string_buffer_append_format(text, "notify: signal/tid.%d", target.tid);
            line = end;
        }
        string_buffer_append_bytes(text, line, (size_t)(end + 1 - line));
    }
}
