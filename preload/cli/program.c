#include "preload/cli/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "runtime/runtime.h"

enum { MAX_INTERPRETER_DEPTH = 5 };

static int check_executable(const char *path) {
    struct stat status;
    if (stat(path, &status) || access(path, X_OK))
        return errno;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

static int search_path(const char *name, char path[PATH_MAX]) {
    if (!*name || strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_executable(path) : ENAMETOOLONG;
    const char *list = getenv("PATH");
    int error = ENOENT;
    for (const char *entry = list ? list : "/bin:/usr/bin";; entry++) {
        int length = (int)strcspn(entry, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, entry, length ? "/" : "", name);
        int result = check_executable(path);
        if (!result || result == EACCES)
            error = result;
        entry += length;
        if (!error || !*entry)
            return error;
    }
}

// If `path` is a script, replaces it with its interpreter.
static bool resolve_interpreter(char path[PATH_MAX]) {
    char line[256] = {0}, interpreter[sizeof line], argument[sizeof line] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_script =
        fgets(line, sizeof line, file) && sscanf(line, "#!%255s %255s", interpreter, argument) > 0;
    fclose(file);
    if (is_script && (strcmp(basename(interpreter), "env") != 0 || search_path(argument, path)))
        snprintf(path, PATH_MAX, "%s", interpreter);
    return is_script;
}

static void record_problem(struct program *program, const char *problem, const char *advice,
                           bool rejects_library) {
    program->rejects_library |= rejects_library;
    if (!program->problem) {
        program->problem = problem;
        program->advice = advice;
    }
}

static void examine_privileges(struct program *program) {
    struct stat status;
    struct statvfs mount;
    if (stat(program->path, &status))
        return;
    bool is_setuid = status.st_mode & S_ISUID;
    bool is_setgid = !(~status.st_mode & (S_ISGID | S_IXGRP));
    bool has_capabilities = getxattr(program->path, "security.capability", NULL, 0) > 0;
    bool can_gain_privileges = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
                               (statvfs(program->path, &mount) || !(mount.f_flag & ST_NOSUID));
    const char *advice = "run a copy without that privilege, as the user who needs it";
    if (can_gain_privileges &&
        ((is_setuid && status.st_uid != getuid()) || (is_setgid && status.st_gid != getgid())))
        record_problem(program, "is setuid or setgid, so the loader ignores LD_PRELOAD", advice, false);
    else if (can_gain_privileges && has_capabilities && getuid())
        record_problem(program, "has file capabilities, so the loader ignores LD_PRELOAD", advice, false);
    else if (is_setuid || is_setgid || has_capabilities)
        program->note =
            "is setuid, setgid or has capabilities: it uses native threads whenever it gains privileges";
}

static bool is_sanitizer(const char *name) {
    static const char *const prefixes[] = {
        "libasan.",
        "libtsan.",
        "liblsan.",
        "libubsan.",
        "libhwasan.",
        "libclang_rt.",
        "__sanitizer_set_report_path",
        "__asan_init",
        "__tsan_init",
        "__msan_init",
    };
    for (size_t i = 0; name && i < ARRAY_SIZE(prefixes); i++)
        if (string_skip_prefix(name, prefixes[i]))
            return true;
    return false;
}

// Searches the DT_NEEDED entries or the dynamic symbols of `section`.
static bool references_sanitizer(Elf *elf, Elf_Scn *section, const GElf_Shdr *header) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    GElf_Sym symbol;
    for (int i = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED && is_sanitizer(elf_strptr(elf, header->sh_link, entry.d_un.d_val)))
            return true;
    for (int i = 0; header->sh_type == SHT_DYNSYM && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF)
            if (is_sanitizer(elf_strptr(elf, header->sh_link, symbol.st_name)))
                return true;
    return false;
}

static void examine_sections(struct program *program, Elf *elf) {
    size_t name_section_index = 0;
    elf_getshdrstrndx(elf, &name_section_index);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, name_section_index, header.sh_name);
        if (name && (!strcmp(name, ".go.buildinfo") || !strcmp(name, ".note.go.buildid")))
            record_problem(program, "is a Go program, which has its own scheduler", "run it without goro",
                           false);
        if (references_sanitizer(elf, section, &header))
            record_problem(program, "has a sanitizer runtime, which requires native threads",
                           "build it without -fsanitize", true);
    }
}

static void examine_loader(struct program *program, Elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_INTERP)
            continue;
        Elf_Data *loader = elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz, ELF_T_BYTE);
        if (loader && !memmem(loader->d_buf, loader->d_size, "ld-linux", strlen("ld-linux")))
            record_problem(program, "uses a libc other than glibc", "use a build that is linked with glibc",
                           true);
        return;
    }
    if (!string_skip_prefix(basename(program->path), "ld-linux"))
        record_problem(program, "is statically linked, so nothing can be preloaded", "link it dynamically",
                       false);
}

static void examine_elf(struct program *program, Elf *elf) {
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header)) {
        record_problem(program, "is neither an ELF program nor a script with a #! line",
                       "name the interpreter that runs it", false);
    } else if (gelf_getclass(elf) != ELFCLASS64) {
        record_problem(program, "is a 32-bit program", "use an x86-64 build", true);
    } else if (header.e_machine != EM_X86_64) {
        record_problem(program, "is not an x86-64 program", "use an x86-64 build", true);
    } else {
        examine_sections(program, elf);
        examine_loader(program, elf);
    }
}

int program_examine(const char *name, struct program *program) {
    *program = (struct program){0};
    int error = search_path(name, program->path);
    for (int depth = 0; !error && resolve_interpreter(program->path); depth++) {
        program->is_script = true;
        error = depth < MAX_INTERPRETER_DEPTH ? check_executable(program->path) : ELOOP;
    }
    if (error)
        return error;
    examine_privileges(program);
    int fd = open(program->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        record_problem(program, "cannot be read, so it is not known whether goro can be preloaded",
                       "make it readable", false);
        return 0;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    examine_elf(program, elf);
    elf_end(elf);
    close(fd);
    return 0;
}
