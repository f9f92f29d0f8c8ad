#!/bin/bash
# If code can no longer be made writable after the first thread, results are correct and threads stay multiplexed.
. "$(dirname "$0")/missing-feature.bash"
require_mdwe
compile_program late-mdwe -shared -fPIC
EXTRA_PRELOAD=$TEST_DIR/late-mdwe test_optional_feature "MDWE after the first thread" \
    "io-pipe-rules signal-eintr-restart thread-cancel random-lifetimes random-signals"
