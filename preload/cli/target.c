#include "preload/cli/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/core_file.h"
#include "preload/cli/remote_memory.h"
#include "preload/inspect/version.h"
#include "runtime/runtime.h"

struct target target;

static struct debug_descriptor descriptor;
static const void *descriptor_address;

const char *target_read_task_line(int outer_tid, const char *file, const char *prefix) {
    static char line[512];
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", target.pid, outer_tid, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return "";
    const char *rest = NULL;
    while (!rest && fgets(line, sizeof line, stream))
        rest = string_skip_prefix(line, prefix);
    fclose(stream);
    return rest ? rest : "";
}

// Returns the first outer tid for which `matches` is true, or 0.
static int find_task(bool (*matches)(int outer_tid, int argument), int argument) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", target.pid);
    DIR *tasks = opendir(path);
    int found = 0;
    for (const struct dirent *entry; tasks && !found && (entry = readdir(tasks));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        if (tid && matches(tid, argument))
            found = tid;
    }
    if (tasks)
        closedir(tasks);
    return found;
}

static bool has_memory(int outer_tid, int unused) {
    (void)unused;
    return *target_read_task_line(outer_tid, "status", "VmSize:");
}

static bool has_inner_tid(int outer_tid, int tid) {
    const char *innermost = strrchr(target_read_task_line(outer_tid, "status", "NSpid:"), '\t');
    return innermost ? strtol(innermost, NULL, 10) == tid : outer_tid == tid && has_memory(tid, 0);
}

int target_get_outer_tid(int tid) {
    return has_inner_tid(tid, tid) ? tid : find_task(has_inner_tid, tid);
}

static bool shares_mount_namespace(void) {
    char path[32];
    struct stat own_namespace, target_namespace;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", target.live_tid);
    return stat("/proc/self/ns/mnt", &own_namespace) || stat(path, &target_namespace) ||
           own_namespace.st_ino == target_namespace.st_ino;
}

// The paths of a process in another mount namespace are relative to its own root.
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, char **file,
                    Elf **elf) {
    char path[PATH_MAX + 32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/root%s", target.live_tid, name);
    bool is_in_container = *name == '/' && !shares_mount_namespace() && !stat(path, &status);
    return dwfl_linux_proc_find_elf(module, data, is_in_container ? path : name, base, file, elf);
}

static _Noreturn void exit_with_read_error(int error) {
    if (error == EACCES || error == EPERM)
        exit_with_error(EXIT_FAILURE,
                        "no permission to inspect process %d: ptrace permission is required; try as root",
                        target.pid);
    exit_with_error(EXIT_FAILURE, "cannot read process %d: %s", target.pid,
                    error > 0 ? strerror(error) : dwfl_errmsg(-1));
}

static void list_modules(void) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    target.modules = check_allocation(dwfl_begin(&callbacks));
    int error = dwfl_linux_proc_report(target.modules, target.live_tid);
    if (error || dwfl_report_end(target.modules, NULL, NULL))
        exit_with_read_error(error);
    // This does not stop the process. It lets elfutils read a deleted file from the process's memory.
    dwfl_linux_proc_attach(target.modules, target.live_tid, true);
}

static int find_descriptor_symbol(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                  void *name_substring) {
    (void)data, (void)base;
    int count = strstr(basename(name), name_substring) ? dwfl_module_getsymtab(module) : 0;
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (found && symbol.st_value && !strcmp(found, DEBUG_DESCRIPTOR_SYMBOL)) {
            descriptor_address = (const void *)address;
            return DWARF_CB_ABORT;
        }
    }
    return DWARF_CB_OK;
}

static void read_descriptor(void) {
    static const char own_version[sizeof descriptor.version] = GORO_BUILD_VERSION;
    // Reading every module's symbols is slow, and is needed only if the library has been renamed.
    dwfl_getmodules(target.modules, find_descriptor_symbol, "goro", 0);
    if (!descriptor_address)
        dwfl_getmodules(target.modules, find_descriptor_symbol, "", 0);
    if (!descriptor_address && target.is_core)
        exit_with_error(
            EXIT_FAILURE,
            "process %d did not run under goro, or its libgoro.so has been moved or replaced since",
            target.pid);
    if (!descriptor_address)
        exit_with_error(EXIT_FAILURE, "process %d is not running under goro; start it with 'goro run'",
                        target.pid);
    if (!remote_read_uncached(descriptor.version, descriptor_address, sizeof descriptor.version))
        exit_with_read_error(errno);
    if (memcmp(descriptor.version, own_version, sizeof own_version) != 0)
        exit_with_error(EXIT_FAILURE,
                        "process %d runs goro version %.31s, and this is %s; use that version's command",
                        target.pid, descriptor.version, own_version);
    if (!remote_read_uncached(&descriptor, descriptor_address, sizeof descriptor) ||
        !state_layout_matches(&descriptor))
        exit_with_error(EXIT_FAILURE,
                        "process %d runs another build of goro version %s; use that build's command",
                        target.pid, own_version);
}

static void open_state_reader(void) {
    read_descriptor();
    target.reader = (struct state_reader){remote_read, &descriptor};
    struct activation_state activation;
    READ_STATE(&target.reader, &activation, descriptor.activation_state);
    if (activation.fallback_reason[0])
        exit_with_error(EXIT_FAILURE, "process %d is running on native threads: %.*s", target.pid,
                        (int)sizeof activation.fallback_reason, activation.fallback_reason);
}

void target_open(int pid) {
    target.pid = pid;
    int tgid = (int)strtol(target_read_task_line(pid, "status", "Tgid:"), NULL, 10);
    if (!tgid)
        exit_with_error(EXIT_FAILURE, "no such process: %d", pid);
    target.pid = tgid;
    target.live_tid = find_task(has_memory, 0);
    if (!target.live_tid)
        exit_with_error(EXIT_FAILURE, "process %d has ended, or is a kernel thread", pid);
    remote_open(target.live_tid);
    // The kernel checks permission before it checks the address.
    char byte;
    if (!remote_read_uncached(&byte, NULL, 1) && errno != EFAULT)
        exit_with_read_error(errno);
    list_modules();
    open_state_reader();
}

void target_open_core(const char *path) {
    const struct core_file core = core_file_open(path);
    target = (struct target){.pid = core.pid,
                             .is_core = true,
                             .signal_number = core.signal_number,
                             .signal_tid = core.signal_tid,
                             .modules = core.modules};
    remote_set_source(core_file_read);
    open_state_reader();
}

bool target_is_alive(void) {
    if (!has_memory(target.live_tid, 0)) {
        target.live_tid = find_task(has_memory, 0);
        remote_open(target.live_tid);
    }
    struct debug_descriptor current;
    return target.live_tid && remote_read_uncached(&current, descriptor_address, sizeof current) &&
           !memcmp(&current, &descriptor, sizeof current);
}

long target_get_kernel_thread_count(int pid) {
    target.pid = pid;
    return strtol(target_read_task_line(pid, "status", "Threads:"), NULL, 10);
}

bool target_read_descriptor_path(uint32_t fd, char path[PATH_MAX]) {
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/fd/%u", target.live_tid, fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return length > 0;
}

static int open_module_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                            void *argument) {
    (void)data, (void)name, (void)base, (void)argument;
    GElf_Addr bias;
    dwfl_module_getelf(module, &bias);
    return DWARF_CB_OK;
}

void target_load_modules(void) {
    dwfl_report_begin_add(target.modules);
    dwfl_linux_proc_report(target.modules, target.live_tid);
    dwfl_report_end(target.modules, NULL, NULL);
    dwfl_getmodules(target.modules, open_module_file, NULL, 0);
}

// For an address between two modules, dwfl_addrmodule may return the lower one.
Dwfl_Module *target_find_module(uintptr_t address) {
    Dwfl_Module *module = dwfl_addrmodule(target.modules, address);
    Dwarf_Addr start = 0, end = 0;
    dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
    return start <= address && address < end ? module : NULL;
}
