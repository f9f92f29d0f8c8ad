#!/bin/bash
# For an invalid value goro prints one message that names the variable, and uses the default. In strict mode the
# error is fatal.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads
unset GORO_STRICT

assert_rejected() { # NAME VALUE...
    local value
    for value in "${@:2}"; do
        start_program "$1=$value" ./start-threads wait "$THREAD_COUNT"
        assert_goroutines "$1=$value"
        stop_program
        assert_one_message "$1=$value" "$1"
        [ "$1" != GORO_STRICT ] || continue
        start_program GORO_STRICT=1 "$1=$value" ./start-threads wait "$THREAD_COUNT"
        assert_fatal_error "$1=$value" "$1"
    done
}

long_value=$(printf 'x%.0s' {1..5000})
assert_rejected GORO_MAXPROCS many 0 -1 2x 1.5 '1 2' $'1\n2' 18446744073709551617 "$long_value"
assert_rejected GORO_MAXTHREADS many -1 8x 18446744073709551624
assert_rejected GORO_DISABLE maybe 2 yess 'o n'
assert_rejected GORO_STRICT maybe 2
