# shellcheck shell=bash
# What the command-line tests share. A script defines a function per case and hands each to
# on_all, on, or both_doors, and ends with done_testing. The output is TAP.
#
# A case runs under `set -e` in an empty folder, with its own clcc cache, driver cache and HOME,
# one driver, and the spy layer. To run one script, or those of its cases whose name matches:
#
#     BUILD_DIR=build ONLY=S1 tests/cli/stale.test

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$(cd "${BUILD_DIR:-.}" && pwd)
SCRATCH=$(mktemp -d)
trap 'chmod -R u+rwX "$SCRATCH"; rm -rf "$SCRATCH"' EXIT
PATH=$BUILD_DIR:$BUILD_DIR/tests:$PATH
CASE_NUMBER=0

# ---- Drivers ----

# Each is a name, and a folder $SCRATCH/icd/NAME with one .icd file if it is installed.
DRIVERS=()

add_driver() {
    DRIVERS+=("$1")
    if [ -n "$2" ]; then
        mkdir -p "$SCRATCH/icd/$1"
        echo "$2" >"$SCRATCH/icd/$1/driver.icd"
    fi
}

add_driver pocl "$(cat /etc/OpenCL/vendors/pocl*.icd 2>/dev/null)"
add_driver rusticl "$(cat /etc/OpenCL/vendors/rusticl*.icd 2>/dev/null)"
add_driver oclgrind "$(find /usr/lib*/oclgrind /usr/local/lib -name liboclgrind-rt-icd.so -print -quit 2>/dev/null)"
# CLCC_TEST_DRIVERS="NAME=LIBRARY ...". A name that starts with "pocl" gets PoCL's cases too.
for extra in ${CLCC_TEST_DRIVERS:-}; do
    add_driver "${extra%%=*}" "${extra#*=}"
done

# ---- Running cases ----

enter_case() {
    local variable
    for variable in $(compgen -e | grep -E '^(CLCC|POCL|OCLGRIND|RUSTICL|SPY|SWEEP|XDG|LAUNCHER|OCL_ICD)_|^NO_COLOR'); do
        unset "$variable"
    done
    mkdir -p "$CASE/work" "$CASE/home" "$CASE/tmp"
    cd "$CASE/work" || exit
    export HOME=$CASE/home TMPDIR=$CASE/tmp CLCC_DIR=$CASE/cache CLCC_CONFIG=/dev/null
    # So that a miss has its entry when it returns. finish.test is about the other ways.
    export CLCC_FINISH=inline
    export XDG_CACHE_HOME=$CASE/driver CUDA_CACHE_PATH=$CASE/driver/cuda
    export OCL_ICD_VENDORS=$SCRATCH/icd/$DRIVER RUSTICL_ENABLE=llvmpipe
    export OPENCL_LAYERS=$BUILD_DIR/tests/.libs/spy.so SPY_LOG=$CASE/spy
    # A worker's stderr is the tool's to keep, so sanitizers report to files.
    # GCC 12's leak check can crash on the thread-local storage of a library that was dlopened.
    export ASAN_OPTIONS="log_path=$CASE/sanitizer:handle_abort=0:intercept_tls_get_addr=0:${ASAN_OPTIONS:-}"
    export UBSAN_OPTIONS="log_path=$CASE/sanitizer:print_stacktrace=1"
    export TSAN_OPTIONS="log_path=$CASE/sanitizer:ignore_noninstrumented_modules=1"
    export LSAN_OPTIONS="suppressions=$SOURCE_DIR/tests/cli/driver-leaks.supp:print_suppressions=0"
}

# run_case DRIVER FUNCTION [DOOR]
run_case() {
    local title="${2//_/ } [$1${3:+, $3}]" status
    [[ $title =~ ${ONLY:-.} ]] || return 0
    CASE_NUMBER=$((CASE_NUMBER + 1))
    if [ ! -d "$SCRATCH/icd/$1" ]; then
        echo "ok $CASE_NUMBER - $title # SKIP the driver is not installed"
        return
    fi

    DRIVER=$1 DOOR=${3:-library} CASE=$SCRATCH/$CASE_NUMBER
    (
        enter_case
        set -eEu -o pipefail
        trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR
        "$2"
    ) >"$SCRATCH/output" 2>&1 </dev/null
    status=$?
    # shellcheck disable=SC2046 # a list of processes, which this case has started
    [ $status = 0 ] || kill $(CLCC_DIR=$CASE/cache workers) 2>/dev/null
    if cat "$CASE"/sanitizer.* >>"$SCRATCH/output" 2>/dev/null; then
        status=1
    fi
    case $status in
    0) echo "ok $CASE_NUMBER - $title" ;;
    77) echo "ok $CASE_NUMBER - $title # SKIP $(tail -n 1 "$SCRATCH/output")" ;;
    *)
        echo "not ok $CASE_NUMBER - $title"
        tail -n 60 "$SCRATCH/output" | cut -c 1-400 | sed 's/^/# /'
        ;;
    esac
    chmod -R u+rwX "$CASE"
    rm -rf "$CASE"
}

# on PREFIX FUNCTION [DOOR]: on each driver whose name starts so.
on() {
    local driver
    for driver in "${DRIVERS[@]}"; do
        # Sanitizers check clcc's code, and PoCL's cold compiler is most of a case's time. So under
        # them PoCL gets its own cases, and those for every driver only if they are about handles.
        if [[ ${CFLAGS:-} == *-fsanitize* && -z $1 && $driver == pocl* && $2 != H[0-9]_* && $2 != random_* ]]; then
            continue
        fi
        if [[ $driver == "$1"* ]]; then
            run_case "$driver" "${@:2}"
        fi
    done
}

on_all() { on '' "$@"; }

# both_doors FUNCTION [PREFIX]: for a case written with `gives`.
both_doors() {
    on "${2:-}" "$1" library
    on "${2:-}" "$1" tool
}

# all_doors FUNCTION [PREFIX]: also through the layer, which adds no -I and converts no text.
all_doors() {
    both_doors "$@"
    on "${2:-}" "$1" layer
}

# every_door FUNCTION: for a long case in which driver and door do not interact. Every driver gets
# the library, and the quickest one the other doors.
every_door() {
    on_all "$1" library
    on oclgrind "$1" tool
    on oclgrind "$1" layer
}

done_testing() { echo "1..$CASE_NUMBER"; }

# A line of the script's output, for a figure worth seeing.
exec 9>&1
remark() { echo "# $*" >&9; }

skip() {
    echo "$*"
    exit 77
}

needs() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# ---- Assertions ----

fail() {
    local frame=0
    echo "$*"
    while caller $frame; do frame=$((frame + 1)); done | head -n 4
    exit 1
} >&2

equal() { [ "$1" = "$2" ] || fail "got '$1', expected '$2'"; }
differs() { [ "$1" != "$2" ] || fail "got '$1' twice"; }
holds() { grep -qF -- "$2" "$1" || fail "no '$2' in: $(head -c 2000 "$1")"; }
matches() { grep -qE -- "$2" "$1" || fail "no /$2/ in: $(head -c 2000 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "'$2' is in: $(head -c 2000 "$1")"; }

# exits STATUS COMMAND...: leaves the output in the files $OUT and $ERR, and the spy's log fresh.
exits() {
    local status=0
    OUT=$CASE/out ERR=$CASE/err
    : >"$SPY_LOG"
    "${@:2}" >"$OUT" 2>"$ERR" || status=$?
    [ "$status" = "$1" ] || fail "status $status, expected $1, from: ${*:2}"$'\n'"$(tail -n 20 "$OUT" "$ERR")"
}

# prints TEXT COMMAND...: lines are joined with commas.
prints() {
    exits 0 "${@:2}"
    [ "$(paste -sd, "$OUT")" = "$1" ] || fail "got '$(cat "$OUT")', expected '$1', from: ${*:2}"$'\n'"$(tail "$ERR")"
}

# refuses STATUS TEXT COMMAND...: with one line on stderr, which holds the text.
refuses() {
    exits "$1" "${@:3}"
    holds "$ERR" "$2"
    equal "$(wc -l <"$ERR")" 1
}

# json FILTER VALUE: of the last command's output.
json() { equal "$(jq -r "$1" "$OUT" | paste -sd,)" "$2"; }

# reached CALL COUNT: what the driver saw during the last command.
reached() {
    [ "$(grep -c "^$1 " "$SPY_LOG" || :)" = "$2" ] || fail "expected $2 of '$1', and the driver saw: $(cat "$SPY_LOG")"
}

entries() { find "$CLCC_DIR" -name '*.entry' 2>/dev/null | sort; }
count_entries() { entries | grep -c . || :; }

pending_jobs() { find "$CLCC_DIR" -name '*.job' 2>/dev/null | grep -c . || :; }

# The background workers of this case's cache.
workers() { pgrep -f -- "internal-work $CLCC_DIR\$" || :; }

# eventually COMMAND...: within a minute.
eventually() {
    local end=$((SECONDS + 60))
    until "$@"; do
        [ $SECONDS -lt $end ] || fail "it never came true: $*"
        sleep 0.05
    done
}

is_quiet() { [ "$(pending_jobs)$(workers)" = 0 ]; }

# ---- Fixtures ----

# write FILE LINE...
write() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# kernel FILE EXPRESSION [LINE...]: the lines, then a kernel that writes the expression.
kernel() { write "$1" "${@:3}" "kernel void k(global int *o) { o[0] = $2; }"; }

# k.cl writes V, which inc/v.h defines as 1.
standard_tree() {
    kernel k.cl V '#include "v.h"'
    write inc/v.h '#define V 1'
}

# ./blas, a CLBlast client. A machine without CLBlast's headers may be given a built one.
build_blas() {
    cp "$BUILD_DIR/tests/blas" . 2>/dev/null ||
        ${CC:-cc} -O2 -DCL_TARGET_OPENCL_VERSION=120 "$SOURCE_DIR/tests/apps/blas.c" -o blas -lclblast -lOpenCL 2>/dev/null ||
        skip 'CLBlast is not installed'
}

# Stages the build in ./root, and sets LIBDIR and INCLUDEDIR.
install_here() {
    MAKEFLAGS='' "${MAKE:-make}" -s -C "$BUILD_DIR" install DESTDIR="$PWD/root" >install.log 2>&1 || fail "$(cat install.log)"
    LIBDIR=$(dirname "$(find "$PWD/root" -name libclcc.a)")
    INCLUDEDIR=$(dirname "$(find "$PWD/root" -name clcc.h)")
    export INCLUDEDIR PKG_CONFIG_PATH=$LIBDIR/pkgconfig
}

# crack [COMMAND...]: hashcat, under that command, on the MD5 example of its documentation. Its own
# cache of kernels is emptied first.
EXAMPLE_HASH=8743b52063cd84097a65d1633f5c74f5
crack() {
    rm -rf "$XDG_CACHE_HOME/hashcat" "$HOME/.hashcat"
    echo hashcat >words
    "$@" hashcat --force --quiet --potfile-disable -D 1,2 -m 0 -a 0 $EXAMPLE_HASH words
}

# use_devices same|different: two PoCL devices. They were renamed after PoCL 3.
use_devices() {
    local many=cpu single=cpu-minimal
    if clcc devices | grep -q 'PoCL [0-3]\.'; then
        many=pthread single=basic
    fi
    export POCL_DEVICES="$single $many"
    [ "$1" = different ] || POCL_DEVICES="$many $many"
}

empty_driver_cache() {
    local folder
    folder=$(mktemp -d "$CASE/driver.XXXXXX")
    env XDG_CACHE_HOME="$folder" CUDA_CACHE_PATH="$folder" "$@"
}

# Root passes every permission check, unless it drops that power.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --bounding-set=-dac_override,-dac_read_search,-fowner "$@"
    else
        "$@"
    fi
}

# ---- The oracle and the doors ----

# bare VALUE FILE [OPTIONS]: without clcc, on an empty driver cache. VALUE may be "error".
bare() {
    exits 0 empty_driver_cache probe --bare ${3:+--options "$3"} "$2"
    equal "$(cut -d' ' -f1 "$OUT")" "$1"
}

# served VALUE OUTCOME FILE [OPTIONS]: through $DOOR. A hit is proved by what the driver sees.
served() {
    local value=$1 outcome=$2 file=$3 options=() compiles=1
    [ -z "${4:-}" ] || options=(--options "$4")
    [ "$outcome" != hit ] || compiles=0
    if [ "$DOOR" = tool ]; then
        exits "$([ "$outcome" = failed ] && echo 1 || echo 0)" clcc build --json "${options[@]}" "$file"
        json '.results[].outcome' "$outcome"
        reached compile $compiles
        if [ "$outcome" = hit ] || [ "$outcome" = miss ]; then
            prints "$value hit" probe --cache-only "${options[@]}" "$file"
            reached compile 0
        fi
    elif [ "$DOOR" = layer ]; then
        : >"$CASE/trace"
        CLCC_TRACE=$CASE/trace prints "$([ "$outcome" = failed ] && echo 'error -11' || echo "$value bare")" \
            clcc run probe --bare "${options[@]}" "$file"
        equal "$(cut -d' ' -f3 "$CASE/trace")" "$outcome"
        reached compile $compiles
    else
        prints "$([ "$outcome" = failed ] && echo 'error -11' || echo "$value $outcome")" probe "${options[@]}" "$file"
        reached compile $compiles
    fi
}

# gives VALUE OUTCOME FILE [OPTIONS]: the bare driver and clcc agree. The oracle does not depend
# on the door, so it is asked at one of them. Nor has it anything to show a sanitizer.
gives() {
    [[ $DOOR != library || ${CFLAGS:-} == *-fsanitize* ]] || bare "$1" "$3" "${4:-}"
    served "$@"
}

# alike COMMAND...: the same output bare, cold and warm. The spy's log is then the warm run's.
alike() {
    local run
    # NVIDIA's own cache drops warnings, which would make the bare run differ from itself.
    local -x CUDA_CACHE_DISABLE=1
    exits 0 "$@"
    cp "$OUT" bare
    [ -s bare ]
    for run in cold warm; do
        exits 0 clcc run --wait "$@"
        cmp bare "$OUT" ||
            fail "the $run run of '$*' differs: $(diff -U5 <(tr ' ' '\n' <bare) <(tr ' ' '\n' <"$OUT") | head -n 24 || :)"
    done
}
