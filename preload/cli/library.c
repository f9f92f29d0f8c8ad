#include "preload/cli/library.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "runtime/runtime.h"

#define LIBRARY_NAME "libgoro.so"

const char *library_find(int status) {
    static char resolved_path[PATH_MAX];
    char executable_directory[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", executable_directory, sizeof executable_directory - 1) > 0)
        *strrchr(executable_directory, '/') = '\0';
    // A build directory, a relocated installation, and the configured installation.
    const char *const candidates[][2] = {
        {executable_directory, "."}, {executable_directory, LIBDIR_FROM_BINDIR}, {"", LIBDIR}};
    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/" LIBRARY_NAME, candidates[i][0], candidates[i][1]);
        if (realpath(path, resolved_path) && !access(resolved_path, R_OK))
            return resolved_path;
    }
    exit_with_error(status, "cannot find " LIBRARY_NAME " in %s or %s; reinstall goro", executable_directory,
                    LIBDIR);
}

// Sets `variable` to `first_item`, which may be empty, followed by its previous items except copies of the
// library.
static void prepend_to_list(const char *variable, const char *first_item, const char *separators) {
    const char *old_value = getenv(variable);
    char *copy = check_allocation(strdup(old_value ? old_value : "")), *rest = copy;
    size_t size = strlen(first_item) + strlen(copy) + 2;
    struct string_buffer list = string_buffer_wrap(check_allocation(malloc(size)), size);
    string_buffer_append(&list, first_item);
    for (const char *item; (item = strsep(&rest, separators));) {
        if (*item && !string_skip_prefix(basename(item), LIBRARY_NAME)) {
            string_buffer_append(&list, list.length ? ":" : "");
            string_buffer_append(&list, item);
        }
    }
    if (list.length)
        setenv(variable, list.bytes, true);
    else
        unsetenv(variable);
    free(list.bytes);
    free(copy);
}

void library_preload(const char *path) {
    if (strchr(path, ':'))
        exit_with_error(EXIT_REFUSED, "the loader cannot preload a path with a colon in it; move %s", path);
    // A space separates the items of LD_PRELOAD, but not those of LD_LIBRARY_PATH.
    if (strchr(path, ' ')) {
        char *directory = check_allocation(strndup(path, (size_t)(basename(path) - path)));
        prepend_to_list("LD_LIBRARY_PATH", directory, ":");
        free(directory);
        path = basename(path);
    }
    prepend_to_list("LD_PRELOAD", path, ": ");
}

void library_remove_preload(void) {
    prepend_to_list("LD_PRELOAD", "", ": ");
}
