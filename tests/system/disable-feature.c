// usage: disable-feature FEATURE PROGRAM [ARGUMENT...]
// Runs PROGRAM with FEATURE disabled, as on an older kernel or in a restricted container.
#include "../support/check.h"
#include "mdwe.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/uio.h>

enum { GUARD_INSTALL = 102, GUARD_REMOVE = 103 };

// Syscall `number` fails with `error` if (args[argument] & mask) == value.
static const struct rule {
    const char *feature;
    int number, error, argument;
    unsigned mask, value;
} rules[] = {
    {"dispatch", SYS_prctl, EINVAL, 0, ~0U, PR_SET_SYSCALL_USER_DISPATCH},
    {"guard-markers", SYS_madvise, EINVAL, 2, ~0U, GUARD_INSTALL},
    {"guard-markers", SYS_madvise, EINVAL, 2, ~0U, GUARD_REMOVE},
    {"nowait", SYS_preadv2, EOPNOTSUPP, 5, RWF_NOWAIT, RWF_NOWAIT},
    {"nowait", SYS_pwritev2, EOPNOTSUPP, 5, RWF_NOWAIT, RWF_NOWAIT},
    {"epoll_pwait2", SYS_epoll_pwait2, ENOSYS},
    {"close_range", SYS_close_range, ENOSYS},
    {"membarrier", SYS_membarrier, ENOSYS},
};

static void install_rule(const struct rule *rule) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * rule->argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, rule->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | rule->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_SIZE(code), code}) == 0);

    long arg[6] = {0};
    arg[rule->argument] = rule->value;
    EXPECT_ERRNO(syscall(rule->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]), rule->error);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    int is_known = !strcmp(argv[1], "writable-code");
    if (is_known)
        forbid_writable_code();
    for (int i = 0; i < ARRAY_SIZE(rules); i++)
        if (!strcmp(argv[1], rules[i].feature)) {
            install_rule(&rules[i]);
            is_known = 1;
        }
    CHECK(is_known, "unknown feature %s", argv[1]);
    execvp(argv[2], argv + 2);
    FAIL("execvp(%s) failed with errno %d", argv[2], errno);
}
