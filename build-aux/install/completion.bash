# shellcheck shell=bash
# Completion for clcc. Commands and options come from its own --help.

_clcc_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2"); }

_clcc() {
    local tool=$1 word=$2 before=$3 command='' i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [ "${COMP_WORDS[i]}" = --cache-dir ]; then
            i=$((i + 1))
        elif [[ ${COMP_WORDS[i]} != -* ]]; then
            command=${COMP_WORDS[i]}
            break
        fi
    done

    # With no reply, the shell completes file names.
    COMPREPLY=()
    if [ "$before" = -d ] || [ "$before" = --device ]; then
        _clcc_offer "all cpu gpu $("$tool" devices 2>/dev/null | grep -oE '^ *[0-9]+\.[0-9]+' | xargs)" "$word"
    elif [ "$before" = --target ]; then
        _clcc_offer "$("$tool" targets 2>/dev/null | sed -n 's/^  \([a-z][^ ]*\)  .*/\1/p' | xargs)" "$word"
    elif [ "$before" = --emit ]; then
        _clcc_offer 'binary asm ir spirv' "$word"
    elif [ "$before" = --shell ]; then
        _clcc_offer 'sh fish systemd' "$word"
    elif [ "$before" = --cache-dir ] || [ "$before" = -I ]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
    elif [[ $word == -* ]]; then
        [[ $command == [a-z]* && $command != *[./]* ]] || command=build
        _clcc_offer "--help --json --cache-dir $("$tool" help "$command" 2>/dev/null | grep -E '^(usage|  -)' |
            grep -oE '[ []--?[A-Za-z][a-zA-Z-]*[A-Za-z]|[ []-[A-Za-z]\b' | cut -c2- | sort -u | xargs)" "$word"
    elif [ -z "$command" ] || [ "$command" = help ]; then
        _clcc_offer "$("$tool" --help 2>/dev/null | sed -n 's/^  \([a-z]*\)  .*/\1/p' | xargs)" "$word"
    elif [ "$command" = config ]; then
        _clcc_offer "$("$tool" config 2>/dev/null | sed -n 's/^\([a-z_]*\) *=.*/\1/p' | xargs)" "$word"
    elif [[ $command == run && $word != */* && ($before == run || $before == --*) ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

complete -o default -F _clcc clcc
