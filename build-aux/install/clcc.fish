# Completion for clcc. Commands and options come from its own --help.

function __clcc_words
    set -l words (commandline -opc)
    set -l command
    set -l skip 1
    for word in $words
        if test $skip = 1
            set skip 0
        else if test "$word" = --cache-dir
            set skip 1
        else if not string match -q -- '-*' $word
            set command $word
            break
        end
    end

    switch $words[-1]
        case -d --device
            printf '%s\n' all cpu gpu (clcc devices 2>/dev/null | string match -r '^[0-9]+\.[0-9]+')
        case --target
            clcc targets 2>/dev/null | string replace -rf '^  ([a-z]\S*)  +(.*)' '$1\t$2'
        case --emit
            printf '%s\n' binary asm ir spirv
        case --shell
            printf '%s\n' sh fish systemd
        case '*'
            if string match -q -- '-*' (commandline -ct)
                string match -qr '^[a-z]+$' -- "$command"; or set command build
                printf '%s\n' --help --json --cache-dir
                clcc help $command 2>/dev/null | string match -er '^(?:usage|  -)' |
                    string match -ar '(?<=[ \[])--?[A-Za-z](?:[a-zA-Z-]*[A-Za-z])?\b'
            else if test -z "$command"; or test "$command" = help
                clcc --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
            else if test "$command" = config
                clcc config 2>/dev/null | string replace -rf '^([a-z_]+) *=.*' '$1'
            end
    end
end

complete -c clcc -a '(__clcc_words)'
