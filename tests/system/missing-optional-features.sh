#!/bin/bash
# Without a kernel feature that is optional for goro, results are correct and threads stay multiplexed.
. "$(dirname "$0")/missing-feature.bash"

test_optional_feature "no guard markers" "thread-stack-reuse thread-stacks signal-altstack-overflow random-lifetimes" \
    ./disable-feature guard-markers
test_optional_feature "no RWF_NOWAIT" "io-pipe-rules io-large-write io-event-descriptors io-fd-replaced-under-reader
    signal-short-transfer signal-eintr-restart thread-cancel random-streams" ./disable-feature nowait
