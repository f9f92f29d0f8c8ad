#include "preload/cli/profile/reasons.h"

#include <limits.h>
#include <string.h>

#include "preload/cli/target.h"

static struct output label;

static void begin_label(const char *prefix) {
    output_init(&label, -1);
    output_format(&label, "[%s", prefix);
}

static const struct location *end_label(void) {
    output_bytes(&label, "]", sizeof "]");
    return profile_add_pseudo_frame(label.bytes);
}

// Pipes and sockets lose their inode numbers, so that all of a kind add up.
static void write_file_kind(uint32_t fd) {
    char file[PATH_MAX];
    if (!target_read_descriptor_path(fd, file)) {
        output_format(&label, " fd %u", fd);
        return;
    }
    const char *anonymous_kind = string_skip_prefix(file, "anon_inode:");
    const char *kind = anonymous_kind ? anonymous_kind + (*anonymous_kind == '[') : file;
    output_format(&label, " ");
    output_bytes(&label, kind, *kind == '/' ? strlen(kind) : strcspn(kind, ":]"));
}

const struct location *reason_for_wait(const struct wait_summary *wait) {
    if (profile.request.kind != RECORDING_BLOCK && profile.request.kind != RECORDING_MUTEX)
        return NULL;
    begin_label(wait_get_name(wait->kind, wait->number).text);
    if (wait->kind == WAIT_MUTEX)
        symbols_write_variable(&label, wait->object);
    else if (wait->kind == WAIT_DESCRIPTOR)
        write_file_kind((uint32_t)wait->object);
    return end_label();
}

const struct location *reason_for_holding(uintptr_t lock_address) {
    begin_label("holding mutex");
    symbols_write_variable(&label, lock_address);
    return end_label();
}
