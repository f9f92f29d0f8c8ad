#!/bin/bash
# If code cannot be made writable at start-up, one message gives that reason and the program runs on native threads.
. "$(dirname "$0")/missing-feature.bash"
require_mdwe
test_required_feature writable ./disable-feature writable-code
