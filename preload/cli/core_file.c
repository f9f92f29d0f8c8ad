#include "preload/cli/core_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/procfs.h>

#include "preload/cli/arch/registers.h"
#include "preload/cli/command.h"

static struct {
    const char *bytes;
    size_t size;
    GElf_Phdr *segments; // those with contents, in order of address
    size_t segment_count;
    struct elf_prstatus *threads;
    size_t thread_count;
    struct core_file file;
} core;

static void read_notes(Elf *elf, const GElf_Phdr *segment) {
    Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name_offset, offset;
    for (size_t next = 0; data && (next = gelf_getnote(data, next, &note, &name_offset, &offset));) {
        const char *contents = (const char *)data->d_buf + offset;
        struct elf_prpsinfo process;
        if (note.n_type == NT_PRPSINFO && note.n_descsz == sizeof process) {
            memcpy(&process, contents, sizeof process);
            core.file.pid = process.pr_pid;
        } else if (note.n_type == NT_PRSTATUS && note.n_descsz == sizeof *core.threads) {
            core.threads =
                check_allocation(reallocarray(core.threads, core.thread_count + 1, sizeof *core.threads));
            memcpy(&core.threads[core.thread_count++], contents, sizeof *core.threads);
        }
    }
}

static int compare_segments(const void *a, const void *b) {
    const GElf_Phdr *first = a, *second = b;
    return (first->p_vaddr > second->p_vaddr) - (first->p_vaddr < second->p_vaddr);
}

// Returns false if the file is shorter than its headers say.
static bool read_segments(Elf *elf) {
    size_t header_count;
    if (elf_getphdrnum(elf, &header_count) || !header_count)
        return false;
    core.segments = check_allocation(calloc(header_count, sizeof *core.segments));
    for (int i = 0; (size_t)i < header_count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, i, &segment) ||
            segment.p_filesz > core.size - MIN(segment.p_offset, core.size))
            return false;
        if (segment.p_type == PT_NOTE)
            read_notes(elf, &segment);
        else if (segment.p_type == PT_LOAD && segment.p_filesz)
            core.segments[core.segment_count++] = segment;
    }
    qsort(core.segments, core.segment_count, sizeof *core.segments, compare_segments);
    return true;
}

static Elf *open_elf(const char *path) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        exit_with_error(EXIT_FAILURE, "cannot read %s: %s", path, strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_type != ET_CORE || header.e_machine != EM_X86_64)
        exit_with_error(EXIT_FAILURE, "%s is not an uncompressed x86-64 core file", path);
    return elf;
}

struct core_file core_file_open(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    Elf *elf = open_elf(path);
    core.bytes = elf_rawfile(elf, &core.size);
    if (!core.bytes || !read_segments(elf))
        exit_with_error(EXIT_FAILURE, "%s is truncated; check 'ulimit -c' and the free disk space", path);
    core.file.modules = check_allocation(dwfl_begin(&callbacks));
    if (dwfl_core_file_report(core.file.modules, elf, NULL) < 0 ||
        dwfl_report_end(core.file.modules, NULL, NULL))
        exit_with_error(EXIT_FAILURE, "cannot list the modules of %s: %s", path, dwfl_errmsg(-1));
    if (core.thread_count && core.threads[0].pr_cursig != SIGSTOP) { // a debugger has stopped it otherwise
        core.file.signal_number = core.threads[0].pr_cursig;
        core.file.signal_tid = core.threads[0].pr_pid;
    }
    return core.file;
}

static int compare_address_with_segment(const void *key, const void *element) {
    const GElf_Phdr *segment = element;
    uintptr_t address = (uintptr_t)key;
    return address < segment->p_vaddr ? -1 : address - segment->p_vaddr >= segment->p_filesz;
}

// Each of these returns the number of bytes that it has copied, up to the end of one segment.
static size_t copy_from_segment(void *destination, uintptr_t address, size_t size, const GElf_Phdr *segment,
                                const char *file_bytes) {
    size_t offset = address - segment->p_vaddr, copied_size = MIN(size, segment->p_filesz - offset);
    memcpy(destination, file_bytes + segment->p_offset + offset, copied_size);
    return copied_size;
}

// The last page of a segment is mapped whole, so it is padded with zeros.
static size_t copy_from_module(void *destination, uintptr_t address, size_t size) {
    GElf_Addr bias = 0;
    GElf_Phdr segment;
    size_t file_size = 0;
    Elf *elf = dwfl_module_getelf(dwfl_addrmodule(core.file.modules, address), &bias);
    const char *file_bytes = elf_rawfile(elf, &file_size);
    for (int i = 0; file_bytes && gelf_getphdr(elf, i, &segment); i++) {
        size_t offset = address - bias - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || segment.p_flags & PF_W ||
            segment.p_offset + segment.p_filesz > file_size)
            continue;
        if (offset < segment.p_filesz)
            return copy_from_segment(destination, address - bias, size, &segment, file_bytes);
        if (offset == segment.p_filesz && address % PAGE_BYTES) {
            size_t padding_size = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
            memset(destination, 0, padding_size);
            return padding_size;
        }
    }
    return 0;
}

bool core_file_read(void *destination, const void *source, size_t size) {
    for (size_t offset = 0, copied_size; offset < size; offset += copied_size) {
        uintptr_t address = (uintptr_t)source + offset;
        char *next = (char *)destination + offset;
        const GElf_Phdr *segment = bsearch((const void *)address, core.segments, core.segment_count,
                                           sizeof *segment, compare_address_with_segment);
        copied_size = segment ? copy_from_segment(next, address, size - offset, segment, core.bytes)
                              : copy_from_module(next, address, size - offset);
        if (!copied_size) {
            errno = EFAULT;
            return false;
        }
    }
    return true;
}

int core_file_inspect_thread(int tid, stopped_m_callback *callback, void *argument) {
    for (size_t i = 0; i < core.thread_count; i++) {
        if (core.threads[i].pr_pid == tid) {
            const struct frame registers = registers_from_note(&core.threads[i]);
            callback(&registers, argument);
            return 0;
        }
    }
    return ESRCH;
}
