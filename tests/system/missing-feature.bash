#!/bin/bash
# Helpers for the missing-*.sh scripts, which run programs with a kernel feature disabled.
. "$(dirname "$0")/common.sh"
require_goro
unset GORO_STRICT
compile_program disable-feature

# compile_case FAMILY-NAME: builds ./FAMILY-NAME from tests/conformance/FAMILY/NAME.c.
compile_case() {
    [ -e "$1" ] || gcc -O2 -pthread -I"$SOURCE_DIR/../support" "$SOURCE_DIR/../conformance/${1/-//}.c" -o "$1" ||
        fail "compiling the case $1 failed"
}

require_mdwe() { run_native ./disable-feature writable-code true || skip "the kernel does not support PR_SET_MDWE"; }

# test_required_feature PATTERN [LAUNCHER...]: goro falls back to native threads with a message that matches
# PATTERN, and some conformance cases pass on them.
test_required_feature() {
    local name
    [ -e start-threads ] || compile_program start-threads
    assert_native_fallback "$@"
    for name in io-large-write signal-masks thread-cancel; do
        compile_case "$name"
        run_tested "${@:2}" "./$name" 2>err.log || fail "$name exited with status $? after the fallback for '$1'"
    done
}

# test_optional_feature DESCRIPTION CASE_NAMES [LAUNCHER...]: the conformance cases pass in strict mode, and threads
# are still multiplexed.
test_optional_feature() {
    local name procs
    for name in $2; do
        compile_case "$name"
        for procs in 1 8; do
            run_tested GORO_STRICT=1 GORO_MAXPROCS=$procs "${@:3}" "./$name" 2>err.log ||
                fail "$name exited with status $? with $1 and $procs Ps"
            assert_stderr_empty "$name with $1"
        done
    done
    [ -e pipe-readers ] || compile_program pipe-readers
    start_program GORO_STRICT=1 GORO_MAXPROCS=2 "${@:3}" ./pipe-readers 300
    wait_for_line ready
    assert_multiplexed 300 12
    stop_program
    assert_stderr_empty "$1"
}
