#!/bin/bash
# GORO_DISABLE and GORO_STRICT accept the common boolean values, ignoring case and surrounding whitespace.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads
unset GORO_STRICT
command=(./start-threads wait "$THREAD_COUNT")

for value in 1 true yes on TRUE Yes oN ' 1' $'\ton '; do
    start_program "GORO_DISABLE=$value" "${command[@]}"
    assert_native_threads "GORO_DISABLE='$value'"
    stop_program
    assert_stderr_empty "GORO_DISABLE='$value'"

    start_program "GORO_STRICT=$value" GORO_MAXPROCS=many "${command[@]}"
    assert_fatal_error "an invalid value with GORO_STRICT='$value'" GORO_MAXPROCS
done

for value in 0 false no off False OFF ' 0 ' '' ' '; do
    start_program "GORO_DISABLE=$value" "${command[@]}"
    assert_goroutines "GORO_DISABLE='$value'"
    stop_program
    assert_stderr_empty "GORO_DISABLE='$value'"

    start_program "GORO_STRICT=$value" GORO_MAXPROCS=many "${command[@]}"
    stop_program
    assert_one_message "an invalid value with GORO_STRICT='$value'" GORO_MAXPROCS
done

# GORO_DISABLE=1 is not a native fallback, so strict mode accepts it.
start_program GORO_STRICT=1 GORO_DISABLE=1 "${command[@]}"
assert_native_threads "GORO_STRICT=1 GORO_DISABLE=1"
stop_program
assert_stderr_empty "GORO_STRICT=1 GORO_DISABLE=1"
