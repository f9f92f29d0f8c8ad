#!/bin/bash
# Settings are read once, when the first thread is created, and not when the library is loaded.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads
command=(./start-threads wait "$THREAD_COUNT")

start_program "${command[@]}" GORO_DISABLE=1
assert_native_threads "disabled in main"
stop_program

start_program GORO_DISABLE=1 GORO_MAXPROCS=1 "${command[@]}" GORO_DISABLE=0
assert_goroutines "enabled in main"
stop_program

start_program GORO_MAXPROCS=many "${command[@]}" GORO_MAXPROCS=1
stop_program
assert_stderr_empty "an invalid value corrected in main"

start_program "${command[@]}" GORO_DISABLE=0 GORO_DISABLE=1
assert_goroutines "disabled after the first thread"
stop_program

start_program "${command[@]}" GORO_DISABLE=1 GORO_DISABLE=0
assert_native_threads "enabled after the first thread"
stop_program
