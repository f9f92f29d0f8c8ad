#!/bin/bash
# The functions of goro.h work under goro. Without it they fail with ENOSYS or have no effect.
. "$(dirname "$0")/common.sh"
require_goro
compile_program api

run_tested ./api present || fail "exit status $? under goro"
run_native ./api absent || fail "exit status $? without the library"
run_tested GORO_DISABLE=1 ./api absent || fail "exit status $? with GORO_DISABLE=1"
