#!/bin/bash
# Each syscall and prctl option that a trace shows under goro, but not natively, is either declared as required
# or skipped under a filter: a program keeps running under a seccomp filter that kills it on that call.
. "$(dirname "$0")/common.sh"
require_goro
require_programs strace
unset GORO_STRICT
compile_program own-syscalls

# list_syscalls PRELOAD: prints each distinct "NUMBER" or, for prctl, "NUMBER OPTION".
list_syscalls() {
    run_native strace -f -n -e raw=all -o trace.txt -E "LD_PRELOAD=$1" ./own-syscalls || fail "strace exited with status $?"
    sed -En 's/^[0-9]+ +\[ *([0-9]+)\] prctl\((0x[0-9a-f]+).*/\1 \2/p; t; s/^[0-9]+ +\[ *([0-9]+)\] [a-z].*/\1/p' trace.txt | sort -u
}
list_syscalls "" >native.txt
list_syscalls "$LIB" >goro.txt
comm -13 native.txt goro.txt >own.txt
(($(wc -l <own.txt) >= 10)) || fail "the trace has $(wc -l <own.txt) syscalls of goro's, expected at least 10"

while read -ra call; do
    for phase in early late; do
        run_tested ./own-syscalls "$phase" "${call[@]}" 2>err.log ||
            fail "exit status $? with a filter ($phase) that forbids syscall ${call[*]}"
    done
done <own.txt
echo "checked $(wc -l <own.txt) syscalls"
