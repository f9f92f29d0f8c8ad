#!/bin/bash
# Thread ids wrap around safely, and their period is at least the kernel's default pid_max.
. "$(dirname "$0")/common.sh"
require_goro
compile_program tid-wrap

# With one P each thread reuses the previous thread's slot, which gives the shortest period.
period=$(run_tested GORO_MAXPROCS=1 ./tid-wrap) || fail "tid-wrap exited with status $?"
((period >= 32768)) || fail "a tid was reused after $period threads, expected at least 32768"
echo "a tid is reused after $period threads"
