#include "preload/loader/embedded_decoder.h"

#include <sys/mman.h>

#include "runtime/runtime.h"

// Written by embed-library. All offsets are from the start of the image.
struct image_layout {
    uint32_t code_offset, code_size;
    uint32_t data_offset, data_size;
    uint32_t relocation_count;
    struct {
        uint32_t word_offset;
        int32_t target_offset;
    } relocations[];
};

extern __attribute__((visibility("hidden"))) char decoder_image[];
extern __attribute__((visibility("hidden"))) const struct image_layout decoder_layout;

bool embedded_decoder_load(void) {
    static bool is_loaded;
    const struct image_layout *layout = &decoder_layout;
    if (is_loaded)
        return true;
    if (SYS(mprotect, decoder_image + layout->code_offset, layout->code_size, PROT_READ | PROT_EXEC) ||
        SYS(mprotect, decoder_image + layout->data_offset, layout->data_size, PROT_READ | PROT_WRITE))
        return false;
    for (uint32_t i = 0; i < layout->relocation_count; i++)
        *(char **)(decoder_image + layout->relocations[i].word_offset) =
            decoder_image + layout->relocations[i].target_offset;
    is_loaded = true;
    return true;
}
