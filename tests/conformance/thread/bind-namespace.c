// A thread can bind-mount its own namespace file, named by its tid, to keep the namespace alive.
#include "check.h"
#include <sys/mount.h>
#include <sys/stat.h>

ALLOW_LOCKED_THREADS(1, "a thread has its own namespace");

static const char TARGET[] = "/tmp/namespace";
static struct stat expected;

static void create_and_bind_namespace(long unused) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/ns/uts", gettid());
    REQUIRE(unshare(CLONE_NEWUTS) == 0 && stat(path, &expected) == 0);
    REQUIRE(mount(path, TARGET, NULL, MS_BIND, NULL) == 0);
}

int main(void) {
    if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
        mount("tmpfs", "/tmp", "tmpfs", 0, NULL))
        return SKIP;
    REQUIRE(mknod(TARGET, S_IFREG | 0600, 0) == 0);
    run_threads(1, create_and_bind_namespace);
    struct stat actual;
    REQUIRE(stat(TARGET, &actual) == 0 && actual.st_ino == expected.st_ino);
}
