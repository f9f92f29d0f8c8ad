#include "preload/cli/record/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/cli/command.h"

static struct {
    const char *path;
    char *temporary_path; // NULL if `path` is written in place
    struct output out;
} file;

static _Noreturn void exit_with_write_error(const char *path, int error) {
    exit_with_error(EXIT_FAILURE, "cannot write %s: %s", path, strerror(error));
}

// A rename would replace a device, a FIFO or a link such as /dev/stdout.
static bool is_written_in_place(const char *path) {
    struct stat status;
    return !lstat(path, &status) && !S_ISREG(status.st_mode);
}

void output_file_check(const char *path) {
    struct stat status;
    if (!*path)
        exit_with_error(EXIT_USAGE, "the output file's name is empty");
    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        exit_with_write_error(path, EISDIR);
    char *copy = check_allocation(strdup(path));
    if (!is_written_in_place(path) && access(dirname(copy), W_OK))
        exit_with_write_error(path, errno);
    free(copy);
}

struct output *output_file_open(const char *path) {
    file.path = path;
    if (!is_written_in_place(path) && asprintf(&file.temporary_path, "%s.partial-%d", path, getpid()) < 0)
        check_allocation(NULL);
    int fd = file.temporary_path ? open(file.temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                                 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0)
        exit_with_write_error(path, errno);
    output_init(&file.out, fd);
    return &file.out;
}

void output_file_close(void) {
    int error = (int)-output_flush(&file.out);
    if (!error && (close(file.out.fd) || (file.temporary_path && rename(file.temporary_path, file.path))))
        error = errno;
    if (!error)
        return;
    if (file.temporary_path ? unlink(file.temporary_path) : truncate(file.path, 0) && errno != EINVAL)
        print_warning("cannot discard the partial output: %s", strerror(errno));
    exit_with_write_error(file.path, error);
}
