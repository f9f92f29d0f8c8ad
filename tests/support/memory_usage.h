// Measures the memory of the calling process.
#pragma once
#include "check.h"

static inline long get_anonymous_kib(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        exit(SKIP);
    char line[256];
    long size_kib = -1;
    while (fgets(line, sizeof line, file))
        sscanf(line, "Anonymous: %ld", &size_kib);
    fclose(file);
    CHECK(size_kib >= 0, "/proc/self/smaps_rollup has no Anonymous field");
    return size_kib;
}
