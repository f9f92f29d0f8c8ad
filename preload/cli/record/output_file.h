// A file that appears under its name only once it has been written in full.
#pragma once

#include "preload/inspect/output.h"

// Exits with an error if `path` evidently cannot be written, so that no recording is made in vain.
void output_file_check(const char *path);

// One file is open at a time. Both exit on an error, and then leave no partial file.
struct output *output_file_open(const char *path);
void output_file_close(void);
