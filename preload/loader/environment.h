// The environment that a process inherits and passes to its children. Call these only from the library's
// constructor.
#pragma once

#include <stdbool.h>

// Whether the parent was started under goro with the same GORO_STATS or GORO_TRACE.
bool environment_has_inherited_reports(void);

// Removes the library from LD_PRELOAD, and unsets GORO_NO_CHILDREN. Returns false, and changes nothing, if
// the process is the `env` of a script's #! line, which is about to exec the interpreter.
bool environment_remove_library(void);

// Returns `environ`, or NULL in a program that has gained privileges.
char **environment_get_all(void);

// Equivalent to secure_getenv, which a program may interpose.
char *environment_get_variable(const char *name);

// Whether the name of any variable starts with GORO_.
bool environment_has_settings(void);
