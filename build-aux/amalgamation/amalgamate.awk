# Writes libclcc as one C file.
#
#     awk -f amalgamate.awk TOP VERSION SOURCE... --posix SOURCE... --windows SOURCE...
#
# Each source is a path under TOP. The headers come first, each after those that it includes. Every
# function and variable but the public ones is made static. That relies on clang-format's layout, in
# which only a declaration or a definition starts in a line's first column.

function die(message) {
    print "amalgamate: " message >"/dev/stderr"
    exit 1
}

# The header that a line includes, or "".
function included(line) {
    if (line !~ /^#include "/)
        return ""
    split(line, quoted, "\"")
    return "lib/" quoted[2]
}

function read_file(path,    line, status) {
    while ((status = (getline line <(top "/" path))) > 0)
        text[path, ++size[path]] = line
    if (status < 0)
        die("cannot read " top "/" path)
    close(top "/" path)
}

# What a source declares as extern is the system's.
function is_private(path, line) {
    if (line ~ /^extern /)
        return path ~ /\.h$/
    return line ~ /^([a-z]|[A-Z]+ )/ && line ~ /[(=]/ && line !~ /^(static|typedef) |[ *]clcc_[a-z_]+\(/ &&
        line !~ /^(struct|union|enum) ([a-z_]+ )?\{/
}

function write_file(path,    i, line, words, macros) {
    print "\n/* ======== " path " ======== */\n"
    for (i = 1; i <= size[path]; i++) {
        line = text[path, i]
        if (included(line) != "")
            continue
        if (is_private(path, line)) {
            sub(/^extern /, "", line)
            line = "CLCC_PRIVATE " line
        }
        # A source's macros end with it.
        if (path ~ /\.c$/ && split(line, words, /[ (]/) > 1 && words[1] == "#define")
            macros = macros "#undef " words[2] "\n"
        print line
    }
    printf "%s", macros
}

# Those of Windows must not come before the common sources, for the sake of windows.h and its macros.
function write_headers(path, for_windows,    i, header) {
    if (!(path in size))
        read_file(path)
    for (i = 1; i <= size[path]; i++) {
        header = included(text[path, i])
        if (header == "" || header in written)
            continue
        if (header !~ /\/windows\// || for_windows)
            written[header]
        write_headers(header, for_windows)
        if (header in written)
            write_file(header)
    }
}

function write_sources(group,    i) {
    for (i = 1; i <= count[group]; i++) {
        write_headers(source[group, i], group == "--windows")
        write_file(source[group, i])
    }
}

BEGIN {
    top = ARGV[1]
    group = "--common"
    for (i = 3; i < ARGC; i++) {
        if (ARGV[i] ~ /^--/)
            group = ARGV[i]
        else if (ARGV[i] ~ /\.c$/)
            source[group, ++count[group]] = ARGV[i]
    }

    prologue = "build-aux/amalgamation/prologue.h.in"
    read_file(prologue)
    for (i = 1; i <= size[prologue]; i++) {
        line = text[prologue, i]
        gsub(/@PACKAGE_VERSION@/, ARGV[2], line)
        if (included(line) == "lib/base/platform.h") {
            read_file(included(line))
            write_file(included(line))
        } else {
            print line
        }
    }
    written["lib/clcc.h"]

    split("--common --posix --windows", groups)
    for (g = 1; g <= 3; g++)
        for (i = 1; i <= count[groups[g]]; i++)
            write_headers(source[groups[g], i], 0)
    write_sources("--common")
    print "\n#ifndef _WIN32"
    write_sources("--posix")
    print "\n#else"
    write_sources("--windows")
    print "\n#endif"
}
