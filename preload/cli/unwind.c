#include "preload/cli/unwind.h"

#include <dwarf.h>
#include <libunwind.h>
#include <string.h>

#include "preload/cli/arch/registers.h"
#include "preload/cli/command.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

enum { UNWIND_CACHE_SIZE = 1 << 14 };

// libunwind exports this for remote unwinders, but does not declare it.
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int needs_rules, void *input);

// The start of .eh_frame_hdr, with the encodings that linkers use.
struct eh_frame_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t pointer;
    uint32_t count;
};

// The argument of libunwind's callbacks.
struct unwind_input {
    const struct frame *frame;
    const struct memory_copy *copy;
};

static bool read_copy(const struct memory_copy *copy, void *destination, uintptr_t address, size_t size) {
    if (size > copy->size || address - copy->address > copy->size - size)
        return false;
    memcpy(destination, copy->bytes + (address - copy->address), size);
    return true;
}

// Returns the file's contents for the segment at `address`, or an empty copy.
static struct memory_copy find_file_segment(uintptr_t address) {
    GElf_Addr bias;
    GElf_Phdr segment;
    size_t file_size = 0;
    Elf *elf = dwfl_module_getelf(target_find_module(address), &bias);
    const char *file = elf ? elf_rawfile(elf, &file_size) : NULL;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - bias - segment.p_vaddr < segment.p_filesz &&
            segment.p_offset < file_size)
            return (struct memory_copy){segment.p_vaddr + bias, file + segment.p_offset,
                                        file_size - segment.p_offset};
    return (struct memory_copy){0};
}

static bool read_memory(const struct unwind_input *input, void *destination, uintptr_t address, size_t size) {
    if (!input->copy)
        return remote_read(destination, (const void *)address, size);
    if (read_copy(input->copy, destination, address, size))
        return true;
    const struct memory_copy segment = find_file_segment(address);
    return read_copy(&segment, destination, address, size);
}

static uintptr_t find_eh_frame_header(Dwfl_Module *module) {
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr + bias;
    return 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int needs_rules,
                          void *input) {
    Dwfl_Module *module = target_find_module(pc);
    uintptr_t address = module ? find_eh_frame_header(module) : 0;
    struct eh_frame_header header;
    if (!address || !read_memory(input, &header, address, sizeof header) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = pc,
        .end_ip = pc + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = address, .table_data = address + sizeof header, .table_len = header.count},
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &table, info, needs_rules, input);
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *input) {
    (void)space, (void)info, (void)input;
}

static int get_dynamic_info_list(unw_addr_space_t space, unw_word_t *list, void *input) {
    (void)space, (void)list, (void)input;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
                         void *input) {
    (void)space;
    return !is_write && read_memory(input, value, address, sizeof *value) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int is_write,
                           void *input) {
    (void)space;
    long register_value;
    if (is_write || !registers_get_by_dwarf_number(((const struct unwind_input *)input)->frame,
                                                   (size_t)number, &register_value))
        return -UNW_EBADREG;
    *value = (unw_word_t)register_value;
    return 0;
}

static unw_addr_space_t get_address_space(void) {
    static unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = get_dynamic_info_list,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    static unw_addr_space_t space;
    if (!space) {
        space = check_allocation(unw_create_addr_space(&accessors, 0));
        unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
        unw_set_cache_size(space, UNWIND_CACHE_SIZE, 0);
    }
    return space;
}

void unwind_stack_copy(const struct frame *frame, bool follows_syscall, const struct memory_copy *copy,
                       struct call_stack *stack) {
    struct unwind_input input = {frame, copy};
    unw_cursor_t cursor;
    stack->depth = 0;
    if (unw_init_remote(&cursor, get_address_space(), &input))
        return;
    stack->pcs[stack->depth++] = frame_get_pc(frame) - follows_syscall;
    while (stack->depth < MAX_STACK_DEPTH && unw_step(&cursor) > 0) {
        unw_word_t pc;
        if (unw_get_reg(&cursor, UNW_REG_IP, &pc) || pc < PAGE_BYTES)
            break;
        // True if the step crossed a signal frame, in which case `pc` is not a return address.
        bool was_interrupted = unw_is_signal_frame(&cursor) > 0;
        if (was_interrupted)
            stack->pcs[stack->depth - 1] = SIGNAL_FRAME;
        stack->pcs[stack->depth++] = pc - !was_interrupted;
    }
}

void unwind_stack(const struct frame *frame, bool follows_syscall, struct call_stack *stack) {
    unwind_stack_copy(frame, follows_syscall, NULL, stack);
}

void unwind_flush_cache(void) {
    unw_flush_cache(get_address_space(), 0, 0);
}
