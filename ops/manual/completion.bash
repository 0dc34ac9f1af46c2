# Completes Waka's commands and options, and otherwise file names. The build puts _waka_options
# before this: each command's options, by its full name.
# shellcheck shell=bash disable=SC2154

# Prints the words that may follow the words $1 in the name of a command.
_waka_next_words() {
    local name rest
    for name in "${!_waka_options[@]}"; do
        rest=${name#"$1 "}
        [[ $rest == "$name" ]] || printf '%s\n' "${rest%% *}"
    done
}

_waka() {
    local name=${1##*/} typed=$2 word choices
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ " ${!_waka_options[*]} " == *" $name $word "* ]]; then
            name+=" $word"
        elif [[ $name == waka && " ${_waka_programs[*]} " == *" $word "* ]]; then
            name=$word
        fi
    done
    choices=$(_waka_next_words "$name")
    [[ $typed != -* ]] || choices+=" ${_waka_options[$name]-}"
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}

mapfile -t _waka_programs < <(printf '%s\n' "${!_waka_options[@]}" | cut -d ' ' -f 1 | sort -u)
# Only the names that are Waka's on this host: another scheduler may own the rest.
for _waka_name in "${_waka_programs[@]}"; do
    if [[ $_waka_name == waka || ${BASH_SOURCE[0]%/*}/$_waka_name -ef ${BASH_SOURCE[0]} ]]; then
        complete -o default -F _waka "$_waka_name"
    fi
done
unset _waka_name
