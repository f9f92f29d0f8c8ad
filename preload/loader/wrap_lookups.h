// The C parts of the wrappers for dlsym, dlvsym, dlopen and dlmopen, which can reach libc's functions past
// goro's exports. Each takes the wrapper's arguments, and returns the function that the wrapper tail-calls
// with them.
#pragma once

void *prepare_dlsym(void *handle, const char *name);
void *prepare_dlvsym(void *handle, const char *name);
void *prepare_dlopen(const char *path, int flags);
void *prepare_dlmopen(void);
