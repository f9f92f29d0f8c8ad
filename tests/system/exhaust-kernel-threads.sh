#!/bin/bash
# At RLIMIT_NPROC, pthread_create returns EAGAIN, and existing threads make progress although no new M can start.
. "$(dirname "$0")/common.sh"
require_programs prlimit setpriv unshare
TASK_LIMIT=40

# The limit does not apply to root. In a new user namespace it counts only this test's tasks.
((EUID)) || WRAP=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
WRAP+=(unshare --map-current-user prlimit --nproc="$TASK_LIMIT")
run_native "${WRAP[@]}" true || skip "cannot create a user namespace"
compile_program exhaust-resource
[ -z "$LIB" ] || { cp "$LIB" libgoro.so && LIB=$TEST_DIR/libgoro.so; }
chmod -R a+rX .

for phase in before after; do
    for free_count in 0 1 2 3 10; do
        for procs in 1 8; do
            description="$free_count free tasks $phase the first thread, with $procs Ps"
            count=$(run_tested GORO_MAXPROCS=$procs ./exhaust-resource tasks "$phase" "$free_count" 2>err.log) ||
                fail "$description: exit status $?"
            assert_stderr_empty "$description"
            ((count < TASK_LIMIT)) || fail "$description: $count threads started, expected fewer than $TASK_LIMIT"
            # sysmon and the spawner use two of the tasks.
            ((count >= free_count - 2)) ||
                fail "$description: $count threads started, expected $((free_count - 2)) or more"
        done
    done
done
