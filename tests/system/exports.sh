#!/bin/bash
# The library exports only the libc functions that it wraps and two symbols of its own, and depends on no library
# that could interpose another library's symbols.
. "$(dirname "$0")/common.sh"
require_goro
require_programs nm readelf

list_exports() { nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u; }
libc=$(ldd "$LIB" | awk '$1 == "libc.so.6" { print $3 }')
assert_equal "exported symbols that are not in libc" "$(comm -23 <(list_exports "$LIB") <(list_exports "$libc") | grep -vx goro_debug_descriptor)" goro_request
dependencies=$(readelf -d "$LIB" | grep NEEDED) || fail "readelf lists no NEEDED entry"
assert_equal "unexpected dependencies" "$(grep -Ev '\[(libc|libZydis|ld-linux-x86-64)\.so' <<<"$dependencies")" ""
