// Keeps symbol look-ups that start in libc from bypassing the mutex wrappers.
#pragma once

#include <stdbool.h>

// Makes libc's own symbols for the wrapped functions refer to the wrappers.
void redirect_mutex_functions(void);

bool is_mutex_function(const char *name);
