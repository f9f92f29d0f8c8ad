// Finds loaded ELF objects, and their functions through their unwind tables. All but elf_init is
// async-signal-safe, takes no lock and makes no syscall. The results are valid while the object stays loaded.
#pragma once

#include "preload/patch/function_window.h"

#include <link.h>
#include <stdbool.h>

struct elf_object {
    uintptr_t start;
    uintptr_t end;
    const struct link_map *map;
    const uint8_t *unwind_index; // .eh_frame_hdr, or NULL
};

// A PT_LOAD segment.
struct segment {
    uintptr_t start;
    uintptr_t end;
};

struct header_table {
    const Elf64_Phdr *table;
    size_t count;
};

// Call before elf_find_segment and elf_find_program_headers. May change errno.
void elf_init(void);

// Each returns false if nothing contains `address`.
bool elf_find_object(uintptr_t address, struct elf_object *object);
bool elf_find_segment(const struct elf_object *object, uintptr_t address, struct segment *segment);

bool elf_find_libc(struct elf_object *object);

// The table is empty if the headers are not in the object's first page.
struct header_table elf_find_program_headers(const struct elf_object *object);

// Finds the 32-bit GNU property `type` in the object's PT_GNU_PROPERTY segment. Returns false if it is
// absent.
bool elf_find_property(const struct elf_object *object, uint32_t type, uint32_t *value);

// Returns the address of a function in `object`, or 0 if it has no usable unwind tables.
uintptr_t elf_find_any_function(const struct elf_object *object);

// `window->containing` is the last function that starts at or before `address`, which may be past its `size`.
// Returns false if `segment` has no such function.
bool elf_find_function_window(const struct elf_object *object, const struct segment *segment,
                              uintptr_t address, struct function_window *window);
