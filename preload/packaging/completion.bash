# shellcheck shell=bash disable=SC2207 # no candidate contains a space
# Bash completion for goro.

# Lists the processes that map libgoro.so and whose /proc/PID/maps the user can read.
_goro_list_pids() { grep -ls '/libgoro\.so' /proc/[0-9]*/maps | cut -d/ -f3; }

# Prints the index in COMP_WORDS of the PROGRAM argument of `run`, `check` or `compare`, or nothing if it is after the cursor.
_goro_find_program_index() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --) ((i < COMP_CWORD)) && echo $((i + 1)) && return ;;
        -p | --procs | --trace | -n | --runs | --load | --ready) ((i++)) ;;
        =) ((i++)) ;; # bash splits --stats=FILE into three words
        -*) ;;
        *) echo $i && return ;;
        esac
    done
}

# The words of `profile` and `trace`. Returns 1 if the current word is an option's name or a pid.
_goro_complete_recording_value() {
    local i
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); else compopt -o default; fi
        return 0
    done
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    -o | --output) compopt -o default ;;
    -t | --type) COMPREPLY=($(compgen -W "cpu block mutex sched" -- "${COMP_WORDS[COMP_CWORD]}")) ;;
    -d | --duration | -F | --frequency | --buffer) ;;
    *) return 1 ;;
    esac
    return 0
}

_goro() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} candidates program_index
    COMPREPLY=()
    case $COMP_CWORD:${COMP_WORDS[1]} in
    1:*) candidates="run check compare dump stats top profile trace --help --version" ;;
    *:run) candidates="--procs --stats --trace --no-children --help --" ;;
    *:compare) candidates="--runs --load --ready --json --help --" ;;
    *:stats) candidates="--format --json --threads --help" ;;
    *:top) candidates="--delay --count --help" ;;
    *:profile) candidates="--type --output --duration --frequency --help --" ;;
    *:trace) candidates="--output --duration --flight-recorder --buffer --help" ;;
    *:check | *:dump) candidates="--help" ;;
    *) return ;;
    esac

    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} == @(run|check|compare) ]]; then
        program_index=$(_goro_find_program_index)
        if [[ $program_index ]] && declare -F _command_offset >/dev/null; then
            _command_offset "$program_index"
            return
        elif [[ $program_index || $previous == @(--trace|--load|--ready|=) ]]; then
            compopt -o default
            return
        elif [[ $previous == @(-p|--procs) ]]; then
            candidates="auto $(seq "$(nproc)")"
        elif [[ $previous == @(-n|--runs) ]]; then
            return
        fi
    elif ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} == @(profile|trace) ]] && _goro_complete_recording_value; then
        return
    elif [[ ${COMP_WORDS[1]} == stats && $previous == @(--format|=) ]]; then
        candidates="text json openmetrics prometheus"
        current=${current#=}
    elif [[ $previous == @(-d|--delay|-n|--count) ]]; then
        return
    elif ((COMP_CWORD > 1)) && [[ $current != -* ]]; then
        candidates=$(_goro_list_pids)
        [[ ${COMP_WORDS[1]} != dump ]] || compopt -o default # a core file
    fi
    COMPREPLY=($(compgen -W "$candidates" -- "$current"))
}

complete -F _goro goro
