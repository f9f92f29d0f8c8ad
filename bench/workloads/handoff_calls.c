#include "handoff_calls.h"
#include "bench.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// Another process could wake a futex in a shared mapping, so a user-space scheduler cannot emulate it.
static atomic_int *futex_word;

static void map_futex(void) {
    futex_word = mmap(NULL, sizeof *futex_word, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(futex_word != MAP_FAILED);
}

static void reset_futex(void) {
    *futex_word = 0;
}

static void wait_on_futex(void) {
    do {
        CHECK(call_futex(futex_word, FUTEX_WAIT, 0) == 0 || errno == EAGAIN);
    } while (*futex_word == 0);
}

static void wake_futex(void) {
    *futex_word = 1;
    CHECK(call_futex(futex_word, FUTEX_WAKE, 1) >= 0);
}

// Two open file descriptions of one file contend for its lock as two processes would.
static int file_fd, contending_fd;

static void open_lock_file(void) {
    char path[64];
    file_fd = create_temp_file(1);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file_fd);
    contending_fd = open(path, O_RDONLY);
    CHECK(contending_fd >= 0);
}

static void acquire_contending_lock(void) {
    CHECK(flock(file_fd, LOCK_UN) == 0 && flock(contending_fd, LOCK_EX | LOCK_NB) == 0);
}

static void acquire_lock(void) {
    CHECK(flock(file_fd, LOCK_EX) == 0);
}

static void release_contending_lock(void) {
    CHECK(flock(contending_fd, LOCK_UN) == 0);
}

static void open_disk_file(void) {
    file_fd = create_temp_file(1);
    skip_if_tmpfs(file_fd);
}

static void dirty_file(void) {
    write_block(file_fd, 0);
}

static void sync_file(void) {
    CHECK(fsync(file_fd) == 0);
}

static void evict_file(void) {
    evict_page_cache(file_fd);
}

static void read_file(void) {
    read_block(file_fd, 0);
}

// The child is /bin/cat, which exits when its input is closed.
static pid_t child;
static int child_socket;

static void initialize_nothing(void) {}

static void spawn_child(void) {
    int fds[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fds[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fds[1], STDOUT_FILENO);
    CHECK(posix_spawn(&child, "/bin/cat", &actions, NULL, (char *[]){"cat", NULL}, (char *[]){NULL}) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(fds[1]);
    child_socket = fds[0];
    // Once the child has echoed a byte, its start-up no longer uses the CPU.
    char byte = 0;
    CHECK(write(child_socket, &byte, 1) == 1 && read(child_socket, &byte, 1) == 1);
}

static void reap_child(void) {
    wait_for_child(child);
}

static void close_child_input(void) {
    close(child_socket);
}

const char *const call_names[] = {"futex", "flock", "fsync", "read", "waitpid", NULL};
const struct blocking_call calls[] = {
    {map_futex, reset_futex, wait_on_futex, wake_futex, true},
    {open_lock_file, acquire_contending_lock, acquire_lock, release_contending_lock, true},
    {open_disk_file, dirty_file, sync_file, NULL, false},
    {open_disk_file, evict_file, read_file, NULL, true},
    {initialize_nothing, spawn_child, reap_child, close_child_input, false},
};
