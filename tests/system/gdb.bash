#!/bin/bash
# Helpers for the gdb-*.sh scripts. gdb loads goro.py automatically from the directory of the library.
. "$(dirname "$0")/common.sh"
require_goro
require_programs gdb
compile_program debuggee -g -O0
cp "$LIB" libgoro.so || fail "copying $LIB failed"
cp "$SOURCE_DIR/../../preload/gdb/goro.py" libgoro.so-gdb.py || fail "copying goro.py failed"
cp "$SOURCE_DIR/../../preload/gdb/goro_gcore.py" . || fail "copying goro_gcore.py failed"
LIB=$TEST_DIR/libgoro.so

run_gdb() { # ARGUMENT...
    run_native gdb -nx -batch -iex "add-auto-load-safe-path $TEST_DIR" -iex 'set debuginfod enabled off' "$@" >gdb.log 2>&1
    ! grep -E 'Python Exception|Traceback|corrupt stack|internal-error|received signal' gdb.log ||
        fail "gdb.log reports an error or a signal"
}

# assert_gdb_output PATTERN: in PATTERN, ~ matches a newline.
assert_gdb_output() { tr '\n' '~' <gdb.log | grep -qP "$1" || fail "gdb.log does not match $1"; }
