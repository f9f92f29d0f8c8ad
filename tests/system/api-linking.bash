#!/bin/bash
# Helpers for the api-linking*.sh scripts, which build a program that calls goro_get_procs().
. "$(dirname "$0")/common.sh"
require_goro

cat >get-procs.c <<'C'
#include <goro.h>
int main(void) { return goro_get_procs() + 1; }
C

compile_client() { # COMPILER [FLAG...]
    "$@" -I"$SOURCE_DIR/../../preload/include" -Wall -Wextra -Wconversion -pedantic -Werror get-procs.c ||
        fail "compiling get-procs.c with '$*' failed"
}
assert_client_status() { # DESCRIPTION
    run_tested GORO_MAXPROCS=5 ./a.out
    assert_equal "$1: goro_get_procs() + 1 under goro" $? 6
    run_native ./a.out
    assert_equal "$1: goro_get_procs() + 1 without goro" $? 0
}
test_client() { # COMPILER [FLAG...]
    compile_client "$@"
    assert_client_status "$*"
}
