#!/bin/bash
# When goro cannot activate, it prints the reason and the program runs on native threads. In strict mode the
# error is fatal.
. "$(dirname "$0")/common.sh"
require_goro
unset GORO_STRICT

compile_program disable-feature
compile_program start-threads
assert_native_fallback dispatch ./disable-feature dispatch

compile_program start-threads "$SOURCE_DIR/early-thread.c"
assert_native_fallback "other threads"

# By default ASan rejects any preloaded library. The ASan of gcc 12 also needs ASLR disabled.
compile_program start-threads -fsanitize=address
assert_native_fallback sanitizer ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 setarch -R
