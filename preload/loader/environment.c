#include "preload/loader/environment.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/runtime.h"

static const char *get_library_name(void) {
    static const char object_in_library;
    Dl_info info;
    return dladdr(&object_in_library, &info) ? basename(info.dli_fname) : "libgoro.so";
}

static bool is_in_environment(const char *entry, const char *prefix) {
    if (!string_skip_prefix(entry, prefix))
        return false;
    for (char **variable = environ; *variable; variable++)
        if (!strcmp(*variable, entry))
            return true;
    return false;
}

bool environment_has_inherited_reports(void) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", getppid());
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has_library = false, has_reports = false;
    char *entry = NULL;
    for (size_t size = 0; getdelim(&entry, &size, '\0', file) > 0;) {
        has_library |= string_skip_prefix(entry, "LD_PRELOAD=") && strstr(entry, get_library_name());
        has_reports |= is_in_environment(entry, "GORO_STATS=") || is_in_environment(entry, "GORO_TRACE=");
    }
    free(entry);
    fclose(file);
    return has_library && has_reports;
}

// Returns an allocated "LD_PRELOAD=..." entry with the items of `list` other than this library, or NULL if
// there are none.
static char *build_filtered_preload_entry(const char *list) {
    size_t size = sizeof "LD_PRELOAD=" + strlen(list);
    char *entry = malloc(size), *copy = strdup(list), *rest = copy;
    bool is_empty = true;
    if (entry && copy) {
        struct string_buffer text = string_buffer_wrap(entry, size);
        for (const char *item; (item = strsep(&rest, ": "));) {
            if (!*item || !strcmp(basename(item), get_library_name()))
                continue;
            string_buffer_append(&text, is_empty ? "LD_PRELOAD=" : ":");
            string_buffer_append(&text, item);
            is_empty = false;
        }
    }
    free(copy);
    if (!is_empty)
        return entry;
    free(entry);
    return NULL;
}

// Edits `environ` in place, because a shell may define its own setenv, and `main` receives the same array.
bool environment_remove_library(void) {
    const char *executable_path = (const char *)getauxval(AT_EXECFN);
    if (!strcmp(program_invocation_short_name, "env") && executable_path &&
        strcmp(basename(executable_path), "env") != 0)
        return false;
    char **destination = environ;
    for (char **entry = environ; *entry; entry++) {
        const char *list = string_skip_prefix(*entry, "LD_PRELOAD=");
        char *replacement = list ? build_filtered_preload_entry(list) : *entry;
        if (replacement && !string_skip_prefix(replacement, "GORO_NO_CHILDREN="))
            *destination++ = replacement;
    }
    *destination = NULL;
    return true;
}

char **environment_get_all(void) {
    return getauxval(AT_SECURE) ? NULL : environ;
}

bool environment_has_settings(void) {
    for (char **entry = environ; entry && *entry; entry++)
        if (string_skip_prefix(*entry, "GORO_"))
            return true;
    return false;
}

char *environment_get_variable(const char *name) {
    for (char **entry = environment_get_all(); entry && *entry; entry++) {
        const char *rest = string_skip_prefix(*entry, name);
        if (rest && *rest == '=')
            return (char *)rest + 1;
    }
    return NULL;
}
