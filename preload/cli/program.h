// Determines from its executable file whether a program can run under goro.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct program {
    char path[PATH_MAX]; // for a script, the interpreter
    bool is_script;
    const char *problem; // or NULL; `problem` and `note` are printed after the path
    const char *advice;
    const char *note;
    bool rejects_library; // the library must not be preloaded
};

// Searches PATH as execvp does. Returns 0, or the errno that execvp would give.
int program_examine(const char *name, struct program *program);
