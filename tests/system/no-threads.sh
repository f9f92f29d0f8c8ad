#!/bin/bash
# In a process that creates no thread, goro adds no threads, signal handlers, descriptors, patches or messages.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads

save_process_state() { # FILE [NAME=VALUE...]
    start_program "${@:2}" ./start-threads wait 0
    wait_for_line ready
    {
        grep -E '^(Threads|SigBlk|SigIgn|SigCgt|Seccomp|NoNewPrivs):' "/proc/$PID/status"
        ls "/proc/$PID/fd"
        # Patched pages and trampolines are both anonymous memory in an executable mapping.
        awk '/^[0-9a-f]+-/ { executable = $2 ~ /x/ } executable && /^Anonymous:/ { kib += $2 }
            END { print "anonymous executable KiB:", kib + 0 }' "/proc/$PID/smaps"
    } >"$1"
    [ "$1" = native ] || grep -qF "$LIB" "/proc/$PID/maps" || fail "$LIB is not mapped in the program"
    stop_program
    assert_stderr_empty "$1"
}

save_process_state native LD_PRELOAD=
save_process_state preloaded
diff native preloaded >diff.log || fail "the process state differs from the native one"
save_process_state invalid-settings GORO_STRICT=1 GORO_MAXPROCS=many GORO_MAXTHREADS=-1 GORO_DISABLE=maybe
diff native invalid-settings >diff.log || fail "with invalid settings, the process state differs from the native one"
