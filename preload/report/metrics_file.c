#include "preload/report/metrics_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "preload/inspect/metrics.h"
#include "syscall_shims/seccomp/filter_state.h"

static bool is_allowed_by_seccomp(void) {
    static const short syscalls[] = {__NR_openat,   __NR_write,    __NR_flock,
                                     __NR_renameat, __NR_unlinkat, __NR_close};
    for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
        if (!seccomp_allows_on_every_m(syscalls[i]))
            return false;
    return true;
}

static const char *get_base_name(const char *path) {
    for (const char *slash; *(slash = string_find_byte(path, '/'));)
        path = slash + 1;
    return path;
}

static long open_directory(struct report_file *file) {
    char directory[PATH_MAX];
    struct string_buffer text = string_buffer_wrap(directory, sizeof directory);
    string_buffer_append_bytes(&text, file->path, (size_t)(get_base_name(file->path) - file->path));
    string_buffer_append(&text, ".");
    long fd = SYS(openat, AT_FDCWD, directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fd;
    file->directory_fd = (int)fd;
    return 0;
}

static long write_metrics(int fd, struct output *out, const struct summary *summary) {
    struct metrics_writer writer = {.out = out, .summary = summary, .format = METRICS_PROMETHEUS};
    output_init(out, fd);
    summary_write_metrics(&writer);
    return output_flush(out);
}

static long replace_file(struct report_file *file, struct output *out, const struct summary *summary) {
    // Containers that share the directory may have the same pids.
    char temporary_name[64];
    struct string_buffer text = string_buffer_wrap(temporary_name, sizeof temporary_name);
    string_buffer_append_format(&text, ".goro-%lu-%ld.tmp", summary->pid, summary->timestamp);
    long fd = SYS(openat, file->directory_fd, temporary_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fd;
    SYS(flock, fd, LOCK_EX | LOCK_NB);
    long error = write_metrics((int)fd, out, summary);
    if (!error)
        error =
            SYS(renameat, file->directory_fd, temporary_name, file->directory_fd, get_base_name(file->path));
    if (error) {
        SYS(unlinkat, file->directory_fd, temporary_name, 0);
        SYS(close, fd);
        return error;
    }
    SYS(close, file->fd);
    file->fd = (int)fd;
    return 0;
}

long metrics_file_write(struct report_file *file, struct output *out, const struct summary *summary) {
    if (!is_allowed_by_seccomp())
        return -EPERM;
    if (file->is_stream)
        return write_metrics(file->fd, out, summary);
    long error = file->directory_fd < 0 ? open_directory(file) : 0;
    return error ? error : replace_file(file, out, summary);
}
