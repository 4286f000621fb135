# shellcheck shell=bash disable=SC2034 # its variables are for the scripts that read it
# The corpus: the programs of darktable, hashcat, CLBlast and piglit, as Debian packages them, each
# with the options that its application gives. It is gathered once, under $DRIVERS_DIR/corpus.
#
# Each application has a list, with a line "NAME|FILE|STEP|OPTIONS" for each program. STEP is --link
# for one that the application compiles and then links. CORPUS=sample takes only those of SAMPLE.

# shellcheck source=build-aux/private-apt.sh
. "$SOURCE_DIR/build-aux/private-apt.sh"

CORPUS_DIR=$DRIVERS_DIR/corpus
PIGLIT=$(echo "$CORPUS_DIR"/piglit/usr/lib/*/piglit)
APPLICATIONS=(darktable clblast piglit hashcat)
SAMPLE='^(darktable/(bilateral|sharpen)|clblast/Xaxpy|piglit/(amdgcn-callee-saved-registers|atomic_int64_add-global|image-read-2d|local-memory|printf|switch-case|increment-float))[.|]'
[ "${CORPUS:-}" != sample ] || APPLICATIONS=(darktable clblast piglit)

unpack_package() {
    open_release deb bookworm
    (cd apt/archives && private_apt download "$1") || give_up "$1 could not be downloaded"
    unpack_downloads "$1"
}

# darktable adds a macro for the device's vendor, which `programs` fills in.
list_darktable() {
    local folder=$PWD/darktable/usr/share/darktable/kernels
    unpack_package darktable >&2
    awk -v folder="$folder" '/^[a-z].*\.cl/ {
        print "darktable/" $1 "|" folder "/" $1 "||-w -cl-fast-relaxed-math -D@VENDOR@=1 -I" folder }' "$folder/programs.conf"
}

# A program names its options in a comment, and piglit adds the language's version.
list_piglit() {
    local file options
    unpack_package piglit >&2
    for file in "$PWD"/piglit/usr/lib/*/piglit/tests/cl/program/{build,build/fail,execute,execute/builtin/*}/*.cl; do
        options=$(sed -n 's/^build_options: *//p' "$file")
        [[ $options == *-cl-std=* ]] || options+=" -cl-std=CL$(grep -q '^ *clc_version_min: *20' "$file" && echo 2.0 || echo 1.2)"
        echo "piglit/${file##*/}|$file||${options# }"
    done
}

# list_recorded NAME DRIVER COMMAND...: the programs that the command builds, named by their first kernels.
list_recorded() {
    local key input step name
    local -x CLCC_DIR=$PWD/$1/cache HOME=$PWD/$1 XDG_CACHE_HOME=$PWD/$1/home XDG_DATA_HOME=$PWD/$1/home
    rm -rf "$1" && mkdir "$1"
    env -u OPENCL_LAYERS "$SOURCE_DIR/tests/drivers/with" "$2" clcc run --wait "${@:3}" >&2 ||
        give_up "$1 does not run on $2" >&2
    for key in $(clcc ls --json | jq -r '.entries[] | select(.step != "compile") | .key'); do
        clcc show --json "$key" >entry.json
        name=$(jq -r '.entries[0].kernel_names | min' entry.json)
        input=$(jq -r '.entries[0].inputs[0] // empty' entry.json)
        step=${input:+--link}
        clcc show --source "${input:-$key}" >"$1/$name.cl"
        echo "$1/$name.cl|$PWD/$1/$name.cl|$step|$(clcc show --json "${input:-$key}" | jq -r '.entries[0].options')"
    done | sort
    rm -rf "$CLCC_DIR" "$XDG_CACHE_HOME" entry.json
}

list_clblast() {
    build_blas >&2
    list_recorded clblast oclgrind ./blas
}

# Its vectors have one element on GPUs.
list_hashcat() {
    command -v hashcat >/dev/null || give_up 'hashcat is not installed' >&2
    list_recorded hashcat intel-cpu hashcat --force --quiet --potfile-disable -D 1,2 --backend-vector-width 1 \
        -m 0 -a 3 "$EXAMPLE_HASH" 'hashca?l'
}

# gather: before any driver is laid over the system. A list that cannot be made leaves the reason.
gather() {
    local application
    mkdir -p "$CORPUS_DIR"
    for application in "${APPLICATIONS[@]}"; do
        (
            cd "$CORPUS_DIR" && flock 8 || exit
            export DRIVERS_DIR
            [ ! -s "$application.list" ] || exit 0
            set -e
            "list_$application" >"$application.new" 2>"$application.log"
            mv "$application.new" "$application.list"
        ) 8>"$CORPUS_DIR/lock"
    done
    PIGLIT=$(echo "$CORPUS_DIR"/piglit/usr/lib/*/piglit)
}

# programs VENDOR: writes the lines of all lists to ./programs, with darktable's name for the vendor.
programs() {
    local application
    for application in "${APPLICATIONS[@]}"; do
        [ -s "$CORPUS_DIR/$application.list" ] || skip "the corpus lacks $application: $(tail -n 1 "$CORPUS_DIR/$application.log")"
        sed "s/@VENDOR@/$1/" "$CORPUS_DIR/$application.list"
    done >all-programs
    grep -E "$([ "${CORPUS:-}" = sample ] && echo "$SAMPLE" || echo "${ONLY_PROGRAMS:-.}")" all-programs >programs
}

# each_group FUNCTION: calls it with STEP, OPTIONS and FILES set, for the programs that one command can build.
each_group() {
    local group
    while IFS='|' read -r -u 7 STEP OPTIONS group; do
        mapfile -t FILES < <(WANTED="$STEP|$OPTIONS|$group" awk -F'|' '$3 "|" $4 "|" ($3 ? $1 : "") == ENVIRON["WANTED"] { print $2 }' programs)
        "$1"
    done 7< <(awk -F'|' '{ print $3 "|" $4 "|" ($3 ? $1 : "") }' programs | sort -u)
}

# with_names: turns the file at the start of each line into the program's name.
with_names() { awk -F'|' 'NR == FNR { name[$2] = $1; next } { file = $1; sub(/^[^|]*\|/, ""); print name[file] " " $0 }' programs -; }
