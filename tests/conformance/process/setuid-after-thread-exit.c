// A change of ids succeeds right after the join of a thread that had given up its privileges alone.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a thread changes its ids alone");

enum { NOBODY_UID = 65534, ROUND_COUNT = 300 };

static void drop_own_privileges(long unused) {
    REQUIRE(syscall(SYS_setresuid, NOBODY_UID, NOBODY_UID, NOBODY_UID) == 0);
}

int main(void) {
    if (setgid(1))
        return SKIP;
    for (gid_t gid = 2; gid < ROUND_COUNT; gid++) {
        pthread_t thread = start_thread(drop_own_privileges, 0);
        while (gid % 2 ? pthread_join(thread, NULL) : pthread_tryjoin_np(thread, NULL)) {
        }
        REQUIRE(setgid(gid) == 0 && getgid() == gid);
    }
}
