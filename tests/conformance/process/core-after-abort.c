// After abort() in a non-main thread, the first thread in the core file is the one that aborted:
// its rsp is inside that thread's stack. Skipped unless core_pattern is a plain relative file name.
#include "check.h"
#include <dirent.h>
#include <elf.h>
#include <limits.h>
#include <stddef.h>
#include <sys/procfs.h>
#include <sys/resource.h>
#include <sys/user.h>

enum { STACK_BYTES = 256 << 10, CHILD_TIMEOUT_MS = 2000 };

static char thread_stack[STACK_BYTES] __attribute__((aligned(4096)));

static void call_abort(long id) {
    abort();
}

static void run_child(const char *core_directory) {
    struct rlimit limit;
    REQUIRE(chdir(core_directory) == 0 && getrlimit(RLIMIT_CORE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    REQUIRE(setrlimit(RLIMIT_CORE, &limit) == 0);
    // Only the notes are needed, so exclude the memory from the dump.
    int filter_fd = open("/proc/self/coredump_filter", O_WRONLY);
    if (filter_fd >= 0)
        write_byte(filter_fd, '0');
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0 && pthread_attr_setstack(&attr, thread_stack, STACK_BYTES) == 0);
    join_thread(start_thread_with_attr(&attr, call_abort, 0));
}

// Removes core_directory, and returns a descriptor for the file that it held, or -1.
static int open_and_remove_core(const char *core_directory) {
    int core_fd = -1;
    DIR *directory = opendir(core_directory);
    REQUIRE(directory != NULL);
    for (struct dirent *entry; (entry = readdir(directory));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        core_fd = openat(dirfd(directory), entry->d_name, O_RDONLY);
        unlinkat(dirfd(directory), entry->d_name, 0);
    }
    closedir(directory);
    rmdir(core_directory);
    return core_fd;
}

static void read_at_offset(int fd, void *buffer, long size, long offset) {
    CHECK(pread(fd, buffer, size, offset) == size, "the core file lacks %ld bytes at offset %ld", size,
          offset);
}

// The first segment of a core file holds the notes, and its first note is the first thread's status.
static unsigned long read_first_rsp(int core_fd) {
    Elf64_Ehdr file_header;
    Elf64_Phdr segment;
    Elf64_Nhdr note;
    struct elf_prstatus status;
    read_at_offset(core_fd, &file_header, sizeof file_header, 0);
    read_at_offset(core_fd, &segment, sizeof segment, file_header.e_phoff);
    REQUIRE(segment.p_type == PT_NOTE);
    read_at_offset(core_fd, &note, sizeof note, segment.p_offset);
    REQUIRE(note.n_type == NT_PRSTATUS);
    read_at_offset(core_fd, &status, sizeof status,
                   segment.p_offset + sizeof note + (note.n_namesz + 3) / 4 * 4);
    return status.pr_reg[offsetof(struct user_regs_struct, rsp) / sizeof(long)];
}

int main(void) {
    char pattern[256];
    FILE *pattern_file = fopen("/proc/sys/kernel/core_pattern", "r");
    if (!pattern_file || !fgets(pattern, sizeof pattern, pattern_file) || strpbrk(pattern, "/|@"))
        return SKIP;
    char core_directory[PATH_MAX];
    snprintf(core_directory, sizeof core_directory, "%s/core-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    REQUIRE(mkdtemp(core_directory) != NULL);
    pid_t pid = fork_checked();
    if (!pid) {
        run_child(core_directory);
        _exit(0);
    }
    int status;
    for (long deadline = get_time_ms() + CHILD_TIMEOUT_MS; !waitpid(pid, &status, WNOHANG); sleep_ms(1))
        if (get_time_ms() > deadline)
            kill(pid, SIGKILL);
    int core_fd = open_and_remove_core(core_directory);
    expect_status(status, SIGABRT);
    if (!WCOREDUMP(status) || core_fd < 0)
        return SKIP;
    unsigned long rsp = read_first_rsp(core_fd);
    CHECK(rsp - (unsigned long)thread_stack < STACK_BYTES,
          "the first thread in the core file has rsp %#lx, outside the aborting thread's stack %p-%p", rsp,
          thread_stack, thread_stack + STACK_BYTES);
}
