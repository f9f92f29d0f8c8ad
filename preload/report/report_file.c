#include "preload/report/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "runtime/runtime.h"

static long check_length(const struct string_buffer *path) {
    return path->length + 1 < path->capacity ? 0 : -ENAMETOOLONG;
}

long report_file_init(struct report_file *file, const char *setting, const char *directory, int pid) {
    struct string_buffer path = string_buffer_wrap(file->path, sizeof file->path);
    file->fd = file->directory_fd = -1;
    file->has_pid_in_name = false;
    if (*setting != '/' && *directory) {
        string_buffer_append(&path, directory);
        string_buffer_append(&path, "/");
    }
    for (; *setting; setting++) {
        if (string_skip_prefix(setting, "%p")) {
            string_buffer_append_number(&path, (uint32_t)pid);
            file->has_pid_in_name = true;
            setting++;
        } else {
            string_buffer_append_bytes(&path, setting, 1);
            setting += string_skip_prefix(setting, "%%") != NULL;
        }
    }
    // These paths may resolve to a regular file that holds the program's output, which must not be truncated.
    struct stat status = {0};
    file->is_stream = string_skip_prefix(file->path, "/dev/std") ||
                      string_skip_prefix(file->path, "/dev/fd/") ||
                      string_skip_prefix(file->path, "/proc/self/fd/") ||
                      (!SYS(newfstatat, AT_FDCWD, file->path, &status, 0) && !S_ISREG(status.st_mode) &&
                       !S_ISDIR(status.st_mode));
    return check_length(&path);
}

long report_file_open(struct report_file *file) {
    // Without O_NONBLOCK, opening a FIFO that has no reader would block.
    long fd = SYS(openat, AT_FDCWD, file->path,
                  O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0)
        return fd;
    file->fd = (int)fd;
    if (file->is_stream || SYS(flock, fd, LOCK_EX | LOCK_NB) != -EWOULDBLOCK)
        return 0;
    report_file_close(file);
    return -EWOULDBLOCK;
}

long report_file_claim(struct report_file *file, int pid, bool is_reserved) {
    long error =
        is_reserved && !file->is_stream && !file->has_pid_in_name ? -EWOULDBLOCK : report_file_open(file);
    if (error != -EWOULDBLOCK)
        return error;
    struct string_buffer path = {file->path, (size_t)(string_find_byte(file->path, '\0') - file->path),
                                 sizeof file->path};
    string_buffer_append(&path, ".");
    string_buffer_append_number(&path, (uint32_t)pid);
    error = check_length(&path);
    return error ? error : report_file_open(file);
}

bool report_file_has_pid(const struct report_file *file, int pid) {
    char prefix[32] = {0};
    long fd = SYS(openat, AT_FDCWD, file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    SYS(read, fd, prefix, sizeof prefix - 1);
    SYS(close, fd);
    uint64_t number;
    const char *digits = string_skip_prefix(prefix, REPORT_PREFIX);
    return digits && string_parse_number(digits, 10, &number) && number == (uint32_t)pid;
}

void report_file_truncate(const struct report_file *file, struct output *out) {
    if (!file->is_stream)
        SYS(ftruncate, file->fd, 0);
    output_init(out, file->fd);
}

long report_file_finish(const struct report_file *file, struct output *out) {
    if (output_flush(out) && !file->is_stream)
        SYS(ftruncate, file->fd, 0);
    return out->error;
}

void report_file_close(struct report_file *file) {
    SYS(close, file->fd);
    file->fd = -1;
}
