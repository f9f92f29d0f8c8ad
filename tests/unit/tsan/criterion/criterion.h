// Replaces Criterion under TSan, whose memory layout conflicts with Criterion's shared arena. It has
// only what the threaded tests use. Each test is a constructor that runs its body in a child process.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((weak)) int tests_passing, tests_failing;

// A file has at most one suite with an init function.
static struct suite { void (*init)(void); } this_suite;

static inline void run_test(const char *name, void (*body)(void)) {
    pid_t child = fork();
    if (!child) {
        if (this_suite.init)
            this_suite.init();
        body();
        exit(0);
    }
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && !status) {
        tests_passing++;
    } else {
        tests_failing++;
        fprintf(stderr, "FAIL %s\n", name);
    }
}

__attribute__((weak)) int main(void) {
    printf("Passing: %d | Failing: %d\n", tests_passing, tests_failing);
    return tests_failing != 0;
}

#define TestSuite(suite_name, ...) static struct suite this_suite = {__VA_ARGS__}
#define Test(suite, name) \
    static void suite##_##name(void); \
    __attribute__((constructor)) static void run_##suite##_##name(void) { \
        run_test(#suite "::" #name, suite##_##name); \
    } \
    static void suite##_##name(void)

#define cr_assert_fail(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort())
#define cr_assert(condition) \
    ((condition) ? (void)0 : cr_assert_fail("%s:%d: %s", __FILE__, __LINE__, #condition))
#define cr_assert_not(condition) cr_assert(!(condition))
#define cr_assert_null(pointer) cr_assert(!(pointer))
#define cr_assert_not_null(pointer) cr_assert(pointer)
#define cr_assert_eq(a, b) cr_assert((a) == (b))
#define cr_assert_neq(a, b) cr_assert((a) != (b))
#define cr_assert_leq(a, b) cr_assert((a) <= (b))
#define cr_assert_str_eq(a, b) cr_assert(!strcmp(a, b))
#define cr_assert_str_empty(string) cr_assert(!*(string))
