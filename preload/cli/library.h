// Locates and preloads the libgoro.so that was built with this CLI.
#pragma once

// Returns the library's absolute path, or exits with `status` if it is not found.
const char *library_find(int status);

// Puts `path` first in LD_PRELOAD, and removes any other copy of the library.
void library_preload(const char *path);

// Removes every copy of the library from LD_PRELOAD.
void library_remove_preload(void);
