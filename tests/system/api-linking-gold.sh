#!/bin/bash
# goro.h finds the library from a non-PIE executable that gold linked.
. "$(dirname "$0")/api-linking.bash"
require_programs ld.gold
test_client gcc -fno-pic -no-pie -fuse-ld=gold
