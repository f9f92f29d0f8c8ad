#!/bin/bash
# Without a kernel feature that goro requires, one message names the feature and the program runs on native threads.
. "$(dirname "$0")/missing-feature.bash"
compile_program no-fsgsbase -shared -fPIC

test_required_feature dispatch ./disable-feature dispatch
test_required_feature membarrier ./disable-feature membarrier
test_required_feature epoll_pwait2 ./disable-feature epoll_pwait2
test_required_feature close_range ./disable-feature close_range
EXTRA_PRELOAD=$TEST_DIR/no-fsgsbase test_required_feature FSGSBASE
