// Plans every syscall in the installed libraries, and checks each plan.
#include "preload/patch/elf_object.h"
#include "tests/unit/patch/x86_64/plan_check.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <gnu/libc-version.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 8 << 20, IMAGE_SIZE = 64 << 20, MAX_HEADERS = 32 };

struct site_counts {
    unsigned total;
    unsigned planned;
};

// Maps the PT_LOAD segments of `fd` read-only at their offsets in `image`.
static bool map_library(int fd, uint8_t *image, struct elf_object *object) {
    Elf64_Ehdr file;
    Elf64_Phdr headers[MAX_HEADERS];
    if (pread(fd, &file, sizeof file, 0) != sizeof file || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_machine != EM_X86_64 || file.e_type != ET_DYN || file.e_phnum > MAX_HEADERS ||
        pread(fd, headers, sizeof headers, (off_t)file.e_phoff) != sizeof headers)
        return false;
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++) {
        if (header->p_type == PT_GNU_EH_FRAME)
            object->unwind_index = image + header->p_vaddr;
        size_t page_offset = header->p_vaddr % PAGE_SIZE;
        if (header->p_type == PT_LOAD && header->p_filesz > 0 &&
            (header->p_vaddr + header->p_filesz > IMAGE_SIZE ||
             mmap(image + header->p_vaddr - page_offset, header->p_filesz + page_offset, PROT_READ,
                  MAP_PRIVATE | MAP_FIXED, fd, (off_t)(header->p_offset - page_offset)) == MAP_FAILED))
            return false;
    }
    return true;
}

static struct site_counts plan_object(const char *path, const struct elf_object *object) {
    struct site_counts site_counts = {0};
    struct segment code_segment;
    if (!elf_find_segment(object, elf_find_any_function(object), &code_segment))
        return site_counts;
    for (uintptr_t site = code_segment.start;
         (site = (uintptr_t)memmem((void *)site, code_segment.end - site, "\x0f\x05", 2)); site++) {
        struct function_window window;
        struct plan plan;
        if (!elf_find_function_window(object, &code_segment, site, &window))
            continue;
        site_counts.total += is_instruction_start(&window, site);
        if (!rewriter_plan_site(&window, site, &plan))
            continue;
        site_counts.planned++;
        const char *violation = check_plan(&window, &plan);
        cr_expect_null(violation, "%s+%#lx: %s", path, site - object->start, violation);
    }
    return site_counts;
}

static struct site_counts plan_library(const char *path) {
    uint8_t *image = mmap(NULL, IMAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(image, MAP_FAILED);
    struct link_map map = {.l_addr = (uintptr_t)image};
    struct elf_object object = {.start = map.l_addr, .end = map.l_addr + IMAGE_SIZE, .map = &map};
    struct site_counts site_counts = {0};
    int fd = open(path, O_RDONLY);
    if (map_library(fd, image, &object))
        site_counts = plan_object(path, &object);
    close(fd);
    munmap(image, IMAGE_SIZE);
    if (site_counts.total > 0)
        cr_log_info("%s: %u of %u", path, site_counts.planned, site_counts.total);
    return site_counts;
}

static const char *get_libc_path(void) {
    Dl_info info;
    cr_assert(dladdr(gnu_get_libc_version(), &info));
    return info.dli_fname;
}

Test(patch_libraries, plans_99_percent_of_libc_sites) {
    struct site_counts site_counts = plan_library(get_libc_path());
    cr_assert_gt(site_counts.total, 300);
    cr_assert_geq(site_counts.planned * 100, site_counts.total * 99, "%u of %u", site_counts.planned,
                  site_counts.total);
}

Test(patch_libraries, every_plan_is_valid) {
    char directory[PATH_MAX];
    char pattern[PATH_MAX];
    snprintf(directory, sizeof directory, "%s", get_libc_path());
    snprintf(pattern, sizeof pattern, "%s/*.so*", dirname(directory));
    glob_t paths;
    cr_assert_eq(glob(pattern, 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct stat status;
        if (lstat(paths.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_size < MAX_FILE_SIZE)
            plan_library(paths.gl_pathv[i]);
    }
    globfree(&paths);
}
