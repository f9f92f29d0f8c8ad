#!/bin/bash
# Without /proc, one message gives that reason and the program runs on native threads.
. "$(dirname "$0")/missing-feature.bash"
launcher=(unshare --map-root-user --mount sh -c 'mount -t tmpfs none /proc && exec "$@"' sh)
run_native "${launcher[@]}" true || skip "cannot mount over /proc in a new user namespace"
test_required_feature /proc "${launcher[@]}"
