// Compiler attributes and generic macros.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define HOT_PATH __attribute__((hot, flatten)) // inlines every callee that is not COLD or NOINLINE
#define NOINLINE __attribute__((noinline))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// For a zeroed array of several pages. Keeping these apart lets the small variables share few pages.
#define LARGE_BSS __attribute__((section(".lbss")))
