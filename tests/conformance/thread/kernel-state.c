// An unshared working directory or descriptor table, no_new_privs and a seccomp filter apply to the thread
// that set them and are inherited by its new threads and processes. No other thread is affected.
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum { UNCHANGED, OWN_DIRECTORY, OWN_FILES, NO_NEW_PRIVS, FILTERED, KIND_COUNT };

ALLOW_LOCKED_THREADS(2 * 3 * KIND_COUNT, "each of these settings belongs to a kernel thread");

static int marker_fd, base_no_new_privs;
static pthread_barrier_t barrier;

static void expect_kernel_state(long kind) {
    for (int i = 0; i < 4; i++, sleep_ms(1)) {
        char cwd[64];
        REQUIRE(getcwd(cwd, sizeof cwd));
        CHECK(!strcmp(cwd, kind == OWN_DIRECTORY ? "/dev" : "/"), "a thread of kind %ld is in %s", kind, cwd);
        CHECK((fcntl(marker_fd, F_GETFD) < 0) == (kind == OWN_FILES),
              "kind %ld has the wrong descriptor table", kind);
        CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == (base_no_new_privs || kind >= NO_NEW_PRIVS),
              "kind %ld has the wrong no_new_privs", kind);
        CHECK((getsid(0) < 0) == (kind == FILTERED), "kind %ld has the wrong seccomp filter", kind);
    }
}

static void write_byte_after_delay(long fd) {
    sleep_ms(5), write_byte(fd, 0);
}

static void run_worker(long id) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    int kind = id % KIND_COUNT, fds[2];
    REQUIRE(pipe(fds) == 0);
    if (kind == OWN_DIRECTORY)
        REQUIRE(unshare(CLONE_FS) == 0 && chdir("/dev") == 0);
    if (kind == OWN_FILES)
        REQUIRE(unshare(CLONE_FILES) == 0 && pipe(fds) == 0 && close(marker_fd) == 0);
    if (kind >= NO_NEW_PRIVS)
        REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (kind == FILTERED)
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_SIZE(rules), rules}) ==
                0);
    pthread_barrier_wait(&barrier);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    read_byte(fds[0]);
    join_thread(thread);
    expect_kernel_state(kind);
    join_thread(start_thread(expect_kernel_state, kind));
    pid_t child = fork_checked();
    if (!child)
        expect_kernel_state(kind), _exit(0);
    wait_for_child(child, 0);
}

int main(void) {
    // Containers often forbid unshare altogether.
    if (prctl(PR_GET_SECCOMP) < 0 || (unshare(0) && errno == EPERM))
        return SKIP;
    base_no_new_privs = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
    REQUIRE(chdir("/") == 0 && (marker_fd = open("/dev/null", O_RDONLY)) >= 0);
    pthread_barrier_init(&barrier, NULL, 3 * KIND_COUNT);
    run_threads(3 * KIND_COUNT, run_worker);
    for (int i = 0; i < 4; i++)
        join_thread(start_thread(expect_kernel_state, UNCHANGED));
    expect_kernel_state(UNCHANGED);
}
