// A futex beyond the requested length of a shared hugetlb mapping, but within its huge page, is shared.
#include "check.h"
#include <linux/futex.h>

static void wake_other_process(long unused) {
    char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
    if (memory == MAP_FAILED)
        exit(SKIP);
    int *word = (int *)(memory + (1 << 20));
    pid_t child = fork_checked();
    if (!child)
        _exit(syscall(SYS_futex, word, FUTEX_WAIT, 0, &(struct timespec){TIMEOUT_MS / 1000, 0}) ? 2 : 0);
    WAIT_UNTIL(syscall(SYS_futex, word, FUTEX_WAKE, 1) == 1, "FUTEX_WAKE did not wake the child process");
    wait_for_child(child, 0);
}

ALLOW_LOCKED_THREADS(1, "a thread is locked while it has a child process");

int main(void) {
    run_threads(1, wake_other_process);
}
