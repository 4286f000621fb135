# shellcheck shell=bash
# Runs the cases of the command-line tests. A script defines a function per case, hands each to `on`
# or to one of its relatives, and ends with done_testing. The output is TAP, and the status is not 0
# if a case has failed or none was chosen. What a case can call is in assertions.sh, fixtures.sh and doors.sh.
#
# A case runs under `set -e` in an empty folder, with its own clcc cache, driver cache and HOME,
# one driver, and the spy layer. To run one script, or those of its cases whose name matches:
#
#     BUILD_DIR=build ONLY=S1 tests/cli/stale.test
#
# The drivers are pocl, pocl7, rusticl, rusticl25, oclgrind, intel-cpu, intel-gpu and amd, and today's
# releases of three of them: rusticl-new, intel-gpu-new and amd-new. All but Debian's own three come
# from `./bootstrap drivers`. These variables steer a run:
#
#     DRIVER_AGE=old|new|any             whether the cases on today's releases run (default: old)
#     DRIVERS_DIR=FOLDER                 where they were set up (default: drivers, in BUILD_DIR)
#     ONLY_DRIVERS='amd pocl*'           leave out the cases of the other drivers
#     EVERY_DRIVER=1                     run the cases of `on_some` on all drivers, and those of long-run
#     LONG_RUN=1                         run only the cases that the file long-run lists
#     UNDER_CUDA_LOADER=1                run each case under CUDA's loader, which has no layers
#     APPLICATIONS=FOLDER                take probe and the examples from there
#     CASE_TIMES=FILE                    append each case's milliseconds and name to that file
#     CLCC_TEST_DRIVERS='NAME=LIBRARY'   more drivers, such as nvidia=libnvidia-opencl.so.1
#
# On intel-gpu and amd nothing executes: `executes` is false, and programs see TEST_NO_EXECUTION=1.
# A case chooses their hardware with these variables. To reach the worker too, which inherits none
# of them, it sets them with `use_hardware NAME=VALUE...`.
#
#     TEST_INTEL_PCI_ID=0x9a49           also 0x1912, 0x8a52, 0x9a40 and 0x46a6
#     TEST_INTEL_REVISION=1
#     TEST_INTEL_VRAM=0                  in GiB; the discrete cards 0x4905 and 0x56a0 need some
#     TEST_AMD_DEVICES=gfx1030           gfx700 to gfx1103, or a list such as gfx906,gfx1030
#
# clcc has its default settings, so a miss may start the background worker. `exits`, and all that
# is built on it, waits for the worker before and after its command. A case that watches the worker
# sets WAIT_FOR_WORKER=no. A worker that is left at the end of a case is killed.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$(cd "${BUILD_DIR:-.}" && pwd)
DRIVERS_DIR=$(realpath -m "${DRIVERS_DIR:-$BUILD_DIR/drivers}")
# shellcheck source=tests/drivers/drivers.sh
. "$SOURCE_DIR/tests/drivers/drivers.sh"
enter_namespace "$@"

SCRATCH=$(mktemp -d)
trap 'kill_workers; chmod -R u+rwX "$SCRATCH"; rm -rf "$SCRATCH"' EXIT
PATH=${APPLICATIONS:+$APPLICATIONS:}$BUILD_DIR:$BUILD_DIR/tests:$PATH
SPY=$BUILD_DIR/tests/.libs/spy.so
CASE_NUMBER=0
FAILED_CASES=0
LONG_CASES=$(<"$SOURCE_DIR/tests/cli/long-run")$'\n'

# The seconds after which a wait counts as a hang. It is far more than a loaded machine needs.
PATIENCE=180

# ---- Drivers ----

# Each is a name, and a folder $SCRATCH/icd/NAME with one .icd file if it is installed.
DRIVERS=()
USUAL_DRIVERS='pocl rusticl oclgrind'
# The two quickest. Kernels execute on the first, and the second compiles for a GPU.
QUICK_DRIVERS='oclgrind amd'
# The quickest driver of each vendor.
VENDORS="$USUAL_DRIVERS intel-cpu intel-gpu amd"
# Those that join in wherever a few drivers stand for all.
MORE_DRIVERS=

# add_driver NAME LIBRARY
add_driver() {
    [[ " ${DRIVERS[*]} " == *" $1 "* ]] || DRIVERS+=("$1")
    if [ -n "$2" ]; then
        mkdir -p "$SCRATCH/icd/$1"
        echo "$2" >"$SCRATCH/icd/$1/driver.icd"
    fi
}

for known in "${KNOWN_DRIVERS[@]}"; do
    add_driver "$known" "$(driver_library "$known")"
done
for extra in ${CLCC_TEST_DRIVERS:-}; do
    add_driver "${extra%%=*}" "${extra#*=}"
    MORE_DRIVERS+=" ${extra%%=*}"
done
[ -z "${EVERY_DRIVER:-}" ] || MORE_DRIVERS='*'

# is_among DRIVER 'WORD...': a word is a name (pocl), a pattern (pocl*), or the part of a name
# before its hyphen (intel).
is_among() {
    local word words
    read -ra words <<<"$2"
    for word in "${words[@]}"; do
        # shellcheck disable=SC2053 # a pattern
        [[ $1 != $word && $1 != $word-* ]] || return 0
    done
    return 1
}

# driver_is 'WORD...': of the case's own driver.
driver_is() { is_among "$DRIVER" "$1"; }

executes() { driver_executes "$DRIVER"; }

needs_execution() { executes || skip 'kernels do not execute on this driver'; }

# use_hardware NAME=VALUE...
use_hardware() {
    local setting
    for setting; do
        export "${setting?}"
        echo "${setting#*=}" >"$HOME/.${setting%%=*}"
    done
}

# ---- The worker ----

# The background workers of this case's cache.
workers() { pgrep -f -- "internal-work $CLCC_DIR\$" || :; }

# Those of every cache under the case's folder.
all_workers() { pgrep -f -- "internal-work ($SCRATCH/|${CLCC_DIR:-$SCRATCH}\$)" || :; }

# This is asked twice for every command, and grep takes a third of the time that pgrep does.
no_worker_runs() {
    ! LC_ALL=C grep -qsaE "internal-work.($SCRATCH/|${CLCC_DIR:-$SCRATCH}.\$)" /proc/[0-9]*/cmdline
}

await_workers() { [ "${WAIT_FOR_WORKER:-yes}" = no ] || eventually no_worker_runs; }

# A worker has a session of its own, which also holds the processes that compile for it.
kill_workers() {
    local worker session own CLCC_DIR=
    own=$(ps -o sid= -p $$)
    for worker in $(all_workers); do
        session=$(ps -o sid= -p "$worker") || continue
        # shellcheck disable=SC2046,SC2086 # lists of numbers
        kill -KILL "$worker" $([ "$session" = "$own" ] || pgrep -s $session) 2>/dev/null
    done
}

# ---- Running cases ----

enter_case() {
    local variable
    for variable in $(compgen -e | grep -E '^(CLCC|POCL|OCLGRIND|RUSTICL|SPY|SWEEP|XDG|GITHUB|LAUNCHER|OCL_ICD|TEST_(INTEL|AMD|NO))_|^(NO_COLOR|CACHE_DIRECTORY)'); do
        unset "$variable"
    done
    mkdir -p "$CASE/work" "$CASE/home" "$CASE/tmp"
    cd "$CASE/work" || exit
    export HOME=$CASE/home TMPDIR=$CASE/tmp CLCC_DIR=$CASE/cache CLCC_CONFIG=/dev/null
    export XDG_CACHE_HOME=$CASE/driver CUDA_CACHE_PATH=$CASE/driver/cuda
    export OCL_ICD_VENDORS=$SCRATCH/icd/$DRIVER
    export_driver_variables "$DRIVER"
    export OPENCL_LAYERS=$SPY SPY_LOG=$CASE/spy
    # A worker's stderr is the tool's to keep, so sanitizers report to files.
    # GCC 12's leak check can crash on the thread-local storage of a library that was dlopened.
    # The pretend i915 is loaded ahead of ASan.
    export ASAN_OPTIONS="log_path=$CASE/sanitizer:handle_abort=0:intercept_tls_get_addr=0:verify_asan_link_order=0:${ASAN_OPTIONS:-}"
    # AMD's compiler replaces ASan's signal stack. Its runtime also leaks a folder's handle, whose
    # trace ends in libc, so no suppression could tell it from a leak of clcc's.
    ! driver_is amd || ASAN_OPTIONS+=:use_sigaltstack=0:detect_leaks=0
    # Oclgrind deletes an image as if it were a buffer. clcc is C, so this check cannot concern it.
    ! driver_is oclgrind || ASAN_OPTIONS+=:new_delete_type_mismatch=0
    export UBSAN_OPTIONS="log_path=$CASE/sanitizer:print_stacktrace=1"
    export TSAN_OPTIONS="log_path=$CASE/sanitizer:ignore_noninstrumented_modules=1"
    export LSAN_OPTIONS="suppressions=$SOURCE_DIR/tests/cli/driver-leaks.supp:print_suppressions=0"
}

# note_error STATUS PLACE COMMAND: the ERR trap. It also runs in substitutions and in jobs, whose
# status is easily lost. There, a command that a signal has ended is no failure by itself.
note_error() {
    echo "failed at $2: $3" >&2
    [ "$1" -gt 128 ] || echo "failed at $2: $3" >>"$CASE/failures"
}

# run_case DRIVER FUNCTION [DOOR]
run_case() {
    local title="${2//_/ } [$1${3:+, $3}]" status
    [[ $title =~ ${ONLY:-.} ]] || return 0
    is_among "$1" "${ONLY_DRIVERS:-*}" || return 0
    if is_new "$1"; then [ "${DRIVER_AGE:-old}" != old ]; else [ "${DRIVER_AGE:-old}" != new ]; fi || return 0
    if [[ $LONG_CASES == *$'\n'"$title"$'\n'* ]]; then
        [[ ${LONG_RUN:-}${EVERY_DRIVER:-} ]] || return 0
    elif [ -n "${LONG_RUN:-}" ]; then
        return 0
    fi
    CASE_NUMBER=$((CASE_NUMBER + 1))
    if [ ! -d "$SCRATCH/icd/$1" ]; then
        echo "ok $CASE_NUMBER - $title # SKIP $(why_missing "$1")"
        return
    elif ! can_mount "$1"; then
        echo "ok $CASE_NUMBER - $title # SKIP only root can mount this driver"
        return
    fi

    DRIVER=$1 DOOR=${3:-library} CASE=$SCRATCH/$CASE_NUMBER
    local start=${EPOCHREALTIME//[.,]/}
    mkdir "$CASE"
    mount_driver "$DRIVER" >"$CASE/failures" 2>&1 || echo 'the driver could not be mounted' >>"$CASE/failures"
    (
        enter_case
        set -eEu -o pipefail
        trap 'note_error $? "${BASH_SOURCE[0]##*/}:$LINENO" "$BASH_COMMAND"' ERR
        [ -z "${UNDER_CUDA_LOADER:-}" ] || use_cuda_loader
        "$2"
        await_workers
    ) >"$SCRATCH/output" 2>&1 </dev/null
    status=$?
    kill_workers
    unmount_driver
    # A failure counts even where its status is lost: in a pipeline, a job or a substitution.
    if [ -s "$CASE/failures" ] && [[ $status == 0 || $status == 77 ]]; then
        cat "$CASE/failures" >>"$SCRATCH/output"
        status=1
    fi
    # The leak check writes this line, and finds nothing, when its process is killed meanwhile.
    if grep -ahsv 'Unable to get registers from thread' "$CASE"/sanitizer.* >>"$SCRATCH/output"; then
        status=1
    fi
    case $status in
    0) echo "ok $CASE_NUMBER - $title" ;;
    77) echo "ok $CASE_NUMBER - $title # SKIP $(tail -n 1 "$SCRATCH/output")" ;;
    *)
        echo "not ok $CASE_NUMBER - $title"
        FAILED_CASES=$((FAILED_CASES + 1))
        tail -n 60 "$SCRATCH/output" | cut -c 1-400 | sed 's/^/# /'
        ;;
    esac
    chmod -R u+rwX "$CASE"
    rm -rf "$CASE"
    [ -z "${CASE_TIMES:-}" ] || echo "$(((${EPOCHREALTIME//[.,]/} - start) / 1000)) ${0##*/} $title" >>"$CASE_TIMES"
}

is_sanitized() { [[ ${CFLAGS:-} == *-fsanitize* ]]; }

# on 'WORD...' FUNCTION [DOOR]: on those drivers, as in `on pocl`, `on 'pocl*'` or `on 'intel amd'`.
on() {
    local driver found=
    for driver in "${DRIVERS[@]}"; do
        is_among "$driver" "${1:-*}" || continue
        ! is_new "$driver" || [[ ${NEW_TOO:-} || " $1 " == *" $driver "* ]] || continue
        found=yes
        # Sanitizers check clcc's code, and PoCL's cold compiler is most of a case's time. So under
        # them PoCL gets its own cases, and those for many drivers only if they are about handles.
        if is_sanitized && [[ $driver == pocl* && ($1 == '*' || ${SAMPLING:-}) && $2 != H[0-9]_* && $2 != random_* ]]; then
            continue
        fi
        run_case "$driver" "${@:2}"
    done
    [ -n "$found" ] || run_case "$1" "${@:2}"
}

# on_all FUNCTION [DOOR]: for a case in which any two drivers may differ.
on_all() { NEW_TOO=${EVERY_DRIVER:-} on '*' "$@"; }

# on_some 'WORD...' FUNCTION [DOOR]: for one that applies to all, where those drivers stand for the rest.
on_some() {
    local SAMPLING=yes
    on "$1 $MORE_DRIVERS" "${@:2}"
}

# on_new_too 'WORD...' FUNCTION [DOOR]: for one in which a vendor's releases may differ. Otherwise
# today's releases get only the cases that name them in full.
on_new_too() {
    local NEW_TOO=yes
    on "$@"
}

# on_new 'WORD...' FUNCTION [DOOR]: only on today's releases of those drivers.
on_new() {
    local word
    for word in $1; do
        on "$word-new" "${@:2}"
    done
}

on_usual() { on_some "$USUAL_DRIVERS" "$@"; }
on_quick() { on_some "$QUICK_DRIVERS" "$@"; }
on_vendors() { on_some "$VENDORS" "$@"; }

# both_doors FUNCTION ['WORD...']: for a case written with `gives`, by default on every driver.
both_doors() {
    on "${2:-*}" "$1" library
    on "${2:-*}" "$1" tool
}

# all_doors FUNCTION ['WORD...']: also through the layer, which adds no -I and converts no text.
all_doors() {
    both_doors "$@"
    on "${2:-*}" "$1" layer
}

# every_door FUNCTION ['WORD...']: for a long case in which driver and door do not interact. Those
# drivers, by default the quick ones, get the library, and the quickest one the other doors.
every_door() {
    on_some "${2:-$QUICK_DRIVERS}" "$1" library
    on oclgrind "$1" tool
    on oclgrind "$1" layer
}

# A script's last command, which gives its status.
# make sets AMONG_OTHER_SCRIPTS, since the cases that were asked for may be another's.
done_testing() {
    echo "1..$CASE_NUMBER"
    if [ $CASE_NUMBER = 0 ] && [ -z "${AMONG_OTHER_SCRIPTS:-}" ]; then
        echo "${0##*/}: no case matches ONLY='${ONLY:-}' and ONLY_DRIVERS='${ONLY_DRIVERS:-}'" >&2
        return 2
    fi
    [ $FAILED_CASES = 0 ]
}

# A line of the script's output, for a figure worth seeing.
exec 9>&1
remark() { echo "# $*" >&9; }

skip() {
    echo "$*"
    exit 77
}

needs() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# shellcheck source=tests/cli/assertions.sh
. "$SOURCE_DIR/tests/cli/assertions.sh"
# shellcheck source=tests/cli/fixtures.sh
. "$SOURCE_DIR/tests/cli/fixtures.sh"
# shellcheck source=tests/cli/doors.sh
. "$SOURCE_DIR/tests/cli/doors.sh"
