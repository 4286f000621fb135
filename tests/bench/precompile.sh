#!/usr/bin/env bash
# The benchmark, part three: how fast programs are compiled, beside the application that compiles
# them for itself. docs/performance.md explains each figure.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=tests/corpus/corpus.sh
. "$SOURCE_DIR/tests/corpus/corpus.sh"
APPLICATIONS=(darktable)
gather

ROUNDS=${ROUNDS:-3}
export PROGRAMS_OPTIONS=-I.

# make_programs COUNT [KERNELS]: sets FILES.
make_programs() {
    local i
    unset OPENCL_LAYERS
    FILES=()
    for i in $(seq "$1"); do
        program "k$i.cl" "${2:-1}" "$i"
        FILES+=("k$i.cl")
    done
    # A driver without a build-id is hashed once per installation.
    clcc key k1.cl >/dev/null
    mkdir -p "$CLCC_DIR"
    cp -r "$CLCC_DIR" empty
}

# afresh COMMAND...: times it with both caches empty, and then waits for any worker.
afresh() {
    await_workers
    rm -r "$CLCC_DIR"
    cp -r empty "$CLCC_DIR"
    timed_on_empty "$@"
    await_workers
}

in_parallel() { printf '%s\n' "${FILES[@]}" | xargs -P "$(nproc)" -I{} "$@"; }

# The vendor's own offline compiler, if there is one. It is asked for the same code as clcc.
find_peer() {
    PEER=()
    if driver_is pocl7; then
        PEER=(env 'POCL_BINARY_SPECIALIZE_WG=64-1-1-goffs0-smallgrid,64-1-1-goffs0' "$DRIVERS_DIR/pocl7/bin/poclcc" -b -I. -o '{}.bin' '{}')
    elif driver_is intel-gpu; then
        PEER=(ocloc -q -device tgllp -options -I. -file '{}')
    fi
}

# The application has run before, on an older driver. To save time, that run is dealt out among the
# processors, which keeps its order roughly.
record() {
    local first i share ways=$((($(nproc) + 1) / 2))
    local -x CLCC_DIR=$PWD/recording OPENCL_LAYERS=$SPY SPY_DRIVER_VERSION=older CLCC_FINISH=manual
    for first in $(seq 0 $((ways - 1))); do
        share=()
        for i in $(seq "$first" $ways $((${#FILES[@]} - 1))); do
            share+=("${FILES[i]}")
        done
        clcc run programs "${share[@]}" >/dev/null &
    done
    wait
}

# compiling COUNT BUILD-TARGET LOOK-AHEAD-TARGET: a target of 0 is none.
compiling() {
    local application tool ahead peer
    make_programs "$1"
    find_peer
    ! executes || record
    for _ in $(seq "$ROUNDS"); do
        afresh programs "${FILES[@]}" >>application
        cp "$CASE/timed" expected
        afresh clcc build -I. --local-size 64 "${FILES[@]}" >>tool
        [ ${#PEER[@]} = 0 ] || afresh in_parallel "${PEER[@]}" >>peer
        if executes; then
            CLCC_PATH=$PWD/recording afresh clcc run programs "${FILES[@]}" >>ahead
            cmp expected "$CASE/timed"
        fi
    done
    figures application tool
    ratio "build, $1 programs" "$application" "$tool" "$2"
    if [ -e peer ]; then
        figures peer
        ratio '  the peer in xargs / clcc' "$peer" "$tool" 1
    fi
    if [ -e ahead ]; then
        figures ahead
        ratio '  first run, looking ahead' "$application" "$ahead" "$3"
    fi
}
on_two_cores() { compiling 20 1.5 1.4; }
without_launches() { compiling 20 0 0; }
sixty_programs() { compiling 60 3.5 0; }
many_programs() { compiling 240 8 4; }

FREE_GPU_MEMORY=(nvidia-smi -i 0 --query-gpu=memory.free --format="csv,noheader,nounits")

# One large program decides how long this takes. DARKTABLE_KERNELS may name another folder.
darktables_programs() {
    local folder=${DARKTABLE_KERNELS:-/usr/share/darktable/kernels} all largest alone free used sampler
    [ -e "$folder/programs.conf" ] || skip 'darktable is not installed'
    make_programs 1
    rm common.h # the driver would take it for darktable's
    local build=(clcc build --json --options "-w -cl-fast-relaxed-math -DNVIDIA_SM_20=1 -DNVIDIA=1 -I$folder")
    mapfile -t FILES < <(awk -v folder="$folder" '/^[a-z].*\.cl/ { print folder "/" $1 }' "$folder/programs.conf")

    # Sampling slows the driver down, so this run is not timed.
    free=$("${FREE_GPU_MEMORY[@]}")
    "${FREE_GPU_MEMORY[@]}" -lms 100 >samples &
    sampler=$!
    afresh "${build[@]}" "${FILES[@]}" >/dev/null
    kill $sampler
    used=$((free - $(sort -n samples | head -n 1)))
    largest=$(jq -r '.results | max_by(.compile_seconds).file' "$CASE/timed")
    for _ in $(seq "$ROUNDS"); do
        afresh "${build[@]}" "${FILES[@]}" >>all
        afresh "${build[@]}" "$largest" >>alone
    done
    figures all alone
    row "darktable's ${#FILES[@]} / ${largest##*/}" "$all ms / $alone ms: x$(calc "$all / $alone")" x1.1 "$all <= 1.1 * $alone"
    row "  of the GPU's free memory" "$used MiB / $free MiB" 'a quarter' "$used <= $free / 4"
}

# For a program that asks for the size of its grid, PoCL must compile each grid form by itself.
both_grid_forms() {
    local application tool
    make_programs 20
    sed -i 's/n = 64/n = get_global_size(0)/' "${FILES[@]}"
    for _ in $(seq "$ROUNDS"); do
        afresh programs "${FILES[@]}" >>application
        afresh clcc build -I. --local-size 64 "${FILES[@]}" >>tool
    done
    figures application tool
    ratio 'build, with get_global_size' "$application" "$tool" 1.5
}

warm_after_misses() {
    local finishing
    make_programs 60
    CLCC_FINISH=manual afresh clcc run programs "${FILES[@]}" >/dev/null
    cp -r "$CLCC_DIR" missed
    for _ in 1 2 3; do
        rm -r "$CLCC_DIR"
        cp -r missed "$CLCC_DIR"
        timed_on_empty clcc warm >>finishing
        is_quiet
    done
    figures finishing
    row 'warm after 60 misses' "$finishing ms" '2.5 s' "$finishing <= 2500"
}

# Prints the seconds of processor time that a command and its children take.
processor_time() {
    local TIMEFORMAT='%U %S'
    { time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

# One kernel of the twelve is launched. The worker's time is what it has counted for `clcc stats`.
the_workers_cost() {
    local application worker
    make_programs 6 12
    for _ in $(seq "$ROUNDS"); do
        on_empty processor_time programs "${FILES[@]}" >>application
        afresh clcc run programs "${FILES[@]}" >/dev/null
        equal "$(count_entries)" 6
        clcc stats --json | jq .worker_seconds >>worker
    done
    application=$(median <application) worker=$(median <worker)
    row 'worker / application' "$(calc "$worker") s / $application s of processor: x$(calc "$worker / $application")" \
        'under 1' "$worker < $application"
}

# Each vendor's compiler is installed with its driver, so each is measured by itself. Its own time
# is that of the compile calls alone, one after another.
many_targets() {
    local wall own again targets=amd:gfx906,amd:gfx1030,intel:tgllp,intel:acm-g10,spirv
    ! is_new "$DRIVER" || targets=intel:tgllp,intel:acm-g10,intel:mtl-h,intel:bmg-g21,spirv
    programs UNKNOWN
    mapfile -t FILES < <(cut -d'|' -f2 programs)
    local build=(clcc build --json --target "$targets" --options "$(sed -n '1s/.*|//p' programs)" -o app.pack)
    # A compiler without a build-id is hashed once per installation.
    clcc key --target "$targets" "${FILES[0]}" >/dev/null
    wall=$(timed "${build[@]}" "${FILES[@]}")
    own=$(calc "$(sed -n '/^{$/,$p' "$CASE/timed" | jq '[.results[].compile_seconds] | add') * 1000 / $(nproc)" 1)
    row "darktable's ${#FILES[@]}, 5 targets" "$wall ms / $own ms in the compiler: x$(calc "$wall / $own")" x1.1 "$wall <= 1.1 * $own"
    for _ in 1 2 3 4 5; do
        timed "${build[@]}" "${FILES[@]}"
    done >again
    figures again
    row '  again' "$again ms" '500 ms' "$again < 500"
}

# Prints the milliseconds of a check, and those of its compilers for each core.
check_took() {
    local wall
    wall=$(timed clcc check --json)
    echo "$wall $(calc "$(sed -n '/^{$/,$p' "$CASE/timed" | jq '[.results[] | select(.cached == 0).compile_seconds] | add // 0') * 1000 / $(nproc)")"
}

# The edit is to a file of middling size.
checking_darktable() {
    local round wall own again
    programs UNKNOWN
    cp -r "$(dirname "$(head -n 1 programs | cut -d'|' -f2)")" kernels
    write clcc.yaml 'targets: [amd:gfx906, amd:gfx1030, intel:tgllp, intel:acm-g10, opencl:all]' 'requires: __opencl_c_images' \
        programs: '- files: kernels/*.cl' '  options: -w -cl-fast-relaxed-math' '  options_for: {amd: -DAMD=1, intel: -DINTEL=1}'
    # A compiler without a build-id is hashed once per installation.
    clcc key --target amd:gfx906,intel:tgllp,opencl:1.2 kernels/basic.cl >/dev/null
    mkdir -p "$CLCC_DIR"
    cp -r "$CLCC_DIR" empty
    for round in $(seq "$ROUNDS"); do
        rm -r "$CLCC_DIR"
        cp -r empty "$CLCC_DIR"
        check_took >>whole
        for _ in 1 2 3; do
            timed clcc check >>again
        done
        echo "// $round" >>kernels/denoiseprofile.cl
        check_took >>edited
        equal "$(sed -n '/^{$/,$p' "$CASE/timed" | jq '.totals | .builds - .cached')" 7
    done
    wall=$(median 1 <whole) own=$(median 2 <whole)
    row 'check darktable, 7 targets' "$wall ms / $own ms in the compiler: x$(calc "$wall / $own")" x1.1 "$wall <= 1.1 * $own"
    figures again
    row '  again' "$again ms" '500 ms' "$again < 500"
    wall=$(median 1 <edited) own=$(median 2 <edited)
    row '  after an edit to one file' "$wall ms / $own ms in the compiler" 'x1.1 and 500 ms' "$wall <= 1.1 * $own + 500"
}

a_portable_hit() {
    local exact portable
    make_programs 1 5
    mv k1.cl k.cl
    clcc build -q -I. -o exact.pack k.cl
    clcc build -q -I. --target "$(clcc devices --json | jq -r '.devices[0].architecture')" -o portable.pack k.cl
    clcc clear >/dev/null
    for _ in $(seq 15); do
        CLCC_PATH=$PWD/exact.pack built library >>exact
        CLCC_PATH=$PWD/portable.pack built library >>portable
    done
    exact=$(calc "$(median <exact)") portable=$(calc "$(median <portable)")
    row 'portable / exact hit' "$portable ms / $exact ms" 'x1.1, or 0.3 ms more' "$portable <= 1.1 * $exact || $portable <= $exact + 0.3"
}

# in_builds LAYERS COUNT COMMAND...: the milliseconds that a first start spends in its builds. Its own
# caches and the driver's are empty.
in_builds() {
    local -x HOME XDG_CACHE_HOME XDG_DATA_HOME STOPWATCH_LOG
    HOME=$(mktemp -d "$CASE/home.XXXXXX")
    XDG_CACHE_HOME=$HOME XDG_DATA_HOME=$HOME STOPWATCH_LOG=$HOME/stopwatch
    OPENCL_LAYERS=$SPY$1:$BUILD_DIR/tests/.libs/stopwatch.so until_built "${@:2}"
    awk '{ sum += $1 } END { print sum }' "$STOPWATCH_LOG"
}

# first_start NAME COUNT COMMAND...: on Intel's driver, with a pack that a stand-in has made.
first_start() {
    local without with
    needs "$3"
    CPU=pocl stand_in --target intel:tgllp -o app.pack "${@:3}" >/dev/null 2>&1
    for _ in $(seq "$ROUNDS"); do
        in_builds '' "${@:2}" >>without
        for _ in 1 2 3; do
            CLCC_PATH=$PWD/app.pack in_builds ":$LAYER" "${@:2}" >>with
            reached load "$2"
        done
    done
    figures without with
    ratio "$1: no pack / pack" "$without" "$with" 100
}
darktables_first_start() {
    make_picture
    first_start darktable 36 darktable-cli in.pfm out.pfm --core --conf opencl_checksum=OFF
}
hashcats_first_start() { crack first_start hashcat 2; }

parts() {
    DRIVER_AGE=any on_new_too intel-gpu darktables_first_start
    DRIVER_AGE=any on_new_too intel-gpu hashcats_first_start
    DRIVER_AGE=any on_new_too intel-gpu many_targets
    on intel-gpu checking_darktable
    on 'amd intel pocl' a_portable_hit
    on 'pocl* intel-cpu' on_two_cores
    on 'pocl*' both_grid_forms
    on intel-gpu without_launches
    on nvidia sixty_programs
    on nvidia many_programs
    on nvidia darktables_programs
    on nvidia warm_after_misses
    on 'pocl*' the_workers_cost
}
run_parts parts
