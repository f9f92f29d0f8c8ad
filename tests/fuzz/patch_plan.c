// For any input, the planner must return no plan or one that check_plan accepts.
#include "tests/unit/patch/x86_64/plan_check.h"

#include <stdio.h>
#include <stdlib.h>

// The header of an input. The remaining bytes are the code of three consecutive functions.
struct input_header {
    uint8_t alignment;
    uint8_t previous_size;
    uint8_t next_size;
    uint8_t trailing_size; // bytes of the containing function that its unwind information omits
};

enum { MAX_SITES = 8 };

static struct function_window split_functions(const struct input_header *header, const uint8_t *bytes,
                                              size_t size) {
    uintptr_t address = 0x400000 + header->alignment;
    size_t extent = size - header->previous_size - header->next_size;
    size_t next_offset = header->previous_size + extent;
    return (struct function_window){
        {bytes, address, header->previous_size, header->previous_size},
        {bytes + header->previous_size, address + header->previous_size, extent - header->trailing_size,
         extent},
        {bytes + next_offset, address + next_offset, header->next_size / 2, header->next_size},
    };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct input_header *header = (const struct input_header *)data;
    if (size < sizeof *header ||
        size < sizeof *header + header->previous_size + header->next_size + header->trailing_size)
        return 0;
    struct function_window window = split_functions(header, data + sizeof *header, size - sizeof *header);

    size_t site_count = 0;
    for (size_t offset = 0; offset + 1 < window.containing.extent && site_count < MAX_SITES; offset++) {
        if (window.containing.bytes[offset] != 0x0f || window.containing.bytes[offset + 1] != 0x05)
            continue;
        site_count++;
        struct plan plan;
        const char *violation = rewriter_plan_site(&window, window.containing.address + offset, &plan)
                                    ? check_plan(&window, &plan)
                                    : NULL;
        if (violation) {
            fprintf(stderr, "site at offset %zu: %s\n", offset, violation);
            abort();
        }
    }
    return 0;
}
