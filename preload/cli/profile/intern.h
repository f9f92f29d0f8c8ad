#pragma once

#include <stdbool.h>
#include <stdlib.h>

// Returns the element of the tsearch `tree` that equals `key`. If there is none, adds a copy of the `size`
// bytes at `key`, and sets `is_new`.
void *intern_copy(void **tree, const void *key, size_t size, comparison_fn_t compare, bool *is_new);
