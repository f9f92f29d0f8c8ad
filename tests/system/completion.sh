#!/bin/bash
# Bash completes goro's commands, the options in each command's help, and the pids of processes under goro.
. "$(dirname "$0")/common.sh"
require_goro
goro=$(dirname "$LIB")/goro
require_programs "$goro"
# shellcheck source=../../preload/packaging/completion.bash
. "$SOURCE_DIR/../../preload/packaging/completion.bash" || fail "sourcing completion.bash failed"

list_completions() { # WORD...
    COMP_WORDS=(goro "$@") COMP_CWORD=$#
    _goro 2>/dev/null
    printf '%s\n' "${COMPREPLY[@]}" | sort
}

commands=$("$goro" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' | sort)
[ -n "$commands" ] || fail "goro --help lists no commands"
assert_equal commands "$(list_completions '' | grep -v '^-')" "$commands"
for command in $commands; do
    assert_equal "options of $command" "$(list_completions "$command" -- | grep -vx -- --)" \
        "$("$goro" "$command" --help | grep -oP '^ +(-\w, )?\K--[a-z-]+' | sort)"
done
assert_equal "completions after the program name" "$(list_completions run -p 2 -- cat --)" ""
assert_equal "profile types" "$(list_completions profile --type "" | xargs)" "block cpu mutex sched"

compile_program start-threads
start_program ./start-threads wait 1
wait_for_line ready
list_completions dump '' | grep -x "$PID" >/dev/null || fail "the completions do not include pid $PID"
assert_equal "completion of this shell's pid, which is not under goro" "$(list_completions dump '' | grep -x $$)" ""
stop_program
