#include "preload/cli/profile/intern.h"

#include <search.h>
#include <string.h>

#include "preload/cli/command.h"

void *intern_copy(void **tree, const void *key, size_t size, comparison_fn_t compare, bool *is_new) {
    void **node = check_allocation(tsearch(key, tree, compare));
    *is_new = *node == key;
    if (*is_new)
        *node = memcpy(check_allocation(malloc(size)), key, size);
    return *node;
}
