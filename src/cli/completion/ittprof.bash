# shellcheck shell=bash
# Completion for bash. The command says what may come next, so this file names no option.

# Bash splits --option=value and a:b into three words. This joins them again, in `words`, and leaves in
# `starts` the index in COMP_WORDS at which each begins.
_ittprof_split() {
    local line=${COMP_LINE:0:COMP_POINT} i rest
    for ((i = 0; i <= COMP_CWORD; i++)); do
        rest=${line#"${line%%[![:space:]]*}"}
        if [[ $i == 0 || $rest != "$line" ]]; then
            words+=("") starts+=("$i")
        fi
        words[-1]+=${rest:0:${#COMP_WORDS[i]}}
        line=${rest:${#COMP_WORDS[i]}}
    done
}

_ittprof() {
    local words=() starts=() answer=() line current=$2
    _ittprof_split
    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]-} in
    dirs) compopt -o dirnames ;;
    files) compopt -o default ;;
    words)
        for line in "${answer[@]:1}"; do
            [[ $line != "$current"* ]] || COMPREPLY+=("${line%%$'\t'*}")
        done
        ;;
    command\ *)
        local first=${starts[${answer[0]#* }]}
        if declare -F _command_offset >/dev/null; then # from the package bash-completion
            _command_offset "$first"
        elif ((first == COMP_CWORD)); then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _ittprof ittprof
