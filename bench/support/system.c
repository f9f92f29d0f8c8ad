#include "bench.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void *allocate_array(long count, size_t element_size) {
    void *memory = calloc((size_t)count + 1, element_size);
    CHECK(memory);
    return memory;
}

long get_allowed_cpu_count(void) {
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    return CPU_COUNT(&cpus);
}

void pin_to_cpu(long cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)cpu, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

long raise_descriptor_limit(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    return (long)limit.rlim_max - 100;
}

long read_proc_field(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    long number = -1;
    size_t length = strlen(key);
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, length) == 0 && line[length] == ':')
            number = strtol(line + length + 1, NULL, 10);
    }
    fclose(file);
    return number;
}

void wait_for_child(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

long call_futex(atomic_int *word, int operation, int value) {
    return syscall(SYS_futex, word, operation, value, NULL);
}
