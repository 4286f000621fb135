#!/usr/bin/env bash
# The benchmark, part one: time to the first result, beside the peers. docs/performance.md explains
# each figure.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# The usual binary is the one that the driver hands out after a build on an empty cache: what clcc
# stores by itself in the application, before any launch, and without a cubin.
usual() { CLCC_DIR=$PWD/usual-cache CLCC_FINISH=inline CLCC_TOOL=/none CLCC_CUBIN=0 "$@"; }

# Whole processes of an unmodified client. Each gets a folder that is there already.
clblast() {
    local source_empty source_warm usual_empty clcc_empty clcc_warm bare round
    unset OPENCL_LAYERS
    allow_cxx
    build_blas
    clcc run --wait ./blas >expected
    usual empty_driver_cache clcc run ./blas >/dev/null
    for round in $(seq 15); do
        if [ "$round" -le 3 ]; then
            timed_on_empty ./blas >>source_empty
        fi
        if [ "$round" -le 7 ]; then
            OPENCL_LAYERS=$LAYER usual timed_on_empty ./blas >>usual_empty
        fi
        timed ./blas >>source_warm
        OPENCL_LAYERS=$LAYER timed ./blas >>clcc_warm
        OPENCL_LAYERS=$LAYER timed_on_empty ./blas >>clcc_empty
        cmp expected "$CASE/timed"
        timed_on_empty ./blas nothing >>bare
    done
    is_quiet
    figures source_empty source_warm usual_empty clcc_empty clcc_warm bare
    row 'CLBlast, driver start alone' "$bare ms"
    chart 'CLBlast, empty driver cache' "$source_empty" "$clcc_empty"
    chart 'CLBlast, warm driver cache' "$source_warm" "$clcc_warm"
    if [[ $DRIVER == pocl* ]]; then
        ratio '  empty: source / clcc' "$source_empty" "$clcc_empty" 100
        ratio '  empty: usual / clcc' "$usual_empty" "$clcc_empty" 10
        ratio '  warm: source / clcc' "$source_warm" "$clcc_warm" 2
    else
        row '  empty: source, usual, clcc' "$source_empty, $usual_empty, $clcc_empty ms"
        row '  warm: source, clcc' "$source_warm, $clcc_warm ms"
    fi
}

# first WAY FILE [COLUMN]: from asking for the program to its first result, or (1) to its being built.
first() {
    : >elapsed
    LAUNCHER_TIMES=elapsed LAUNCHER_OPTIONS=-I. launcher "$1" "$2" f1:4096:64 >/dev/null
    cut -d' ' -f"${3:-2}" elapsed
}

one_program() {
    local source_empty source_warm usual_empty clcc_empty clcc_warm
    unset OPENCL_LAYERS
    program k.cl 25 1
    on_empty launcher save k.cl >/dev/null
    first library k.cl >/dev/null
    first source k.cl >/dev/null
    clcc warm -q
    for _ in $(seq 11); do
        on_empty first source k.cl >>source_empty
        first source k.cl >>source_warm
        on_empty first binary k.cl.bin >>usual_empty
        on_empty first library k.cl >>clcc_empty
        first library k.cl >>clcc_warm
    done
    figures source_empty source_warm usual_empty clcc_empty clcc_warm
    row '25 kernels, empty cache' "source $source_empty, usual $usual_empty, clcc $clcc_empty ms"
    row '25 kernels, warm cache' "source $source_warm, clcc $clcc_warm ms"
    if [[ $DRIVER == nvidia* ]]; then
        ratio '  PTX / clcc' "$usual_empty" "$clcc_empty" 30
        ratio '  its warm cache / clcc' "$source_warm" "$clcc_empty" 1
    fi
}

python() { "${PYTHON:-/usr/bin/python3}" "$SOURCE_DIR/tests/bench/first_result.py" k.cl; }

# PyOpenCL keeps its own cache where the driver's is, so that part is carried over to the empty one.
with_pyopencls_cache() {
    cp -r own/py* "$XDG_CACHE_HOME" 2>/dev/null || :
    python
}

pyopencl() {
    local own clcc
    unset OPENCL_LAYERS
    "${PYTHON:-/usr/bin/python3}" -c 'import pyopencl' 2>/dev/null || skip 'PyOpenCL is not installed'
    allow_cxx
    program k.cl 25 1
    mkdir own
    XDG_CACHE_HOME=$PWD/own python >/dev/null
    PYOPENCL_NO_CACHE=1 OPENCL_LAYERS=$LAYER python >/dev/null
    clcc warm -q
    for _ in $(seq 7); do
        on_empty with_pyopencls_cache >>figures.own
        PYOPENCL_NO_CACHE=1 OPENCL_LAYERS=$LAYER on_empty python >>figures.clcc
        XDG_CACHE_HOME=$PWD/own python >>warm.own
        PYOPENCL_NO_CACHE=1 OPENCL_LAYERS=$LAYER python >>warm.clcc
    done
    own=$(median 1 <figures.own) clcc=$(median 1 <figures.clcc)
    row '25 kernels in PyOpenCL' "its cache $(calc "$own" 1), clcc $(calc "$clcc" 1) ms; driver's empty"
    own=$(median 1 <warm.own) clcc=$(median 1 <warm.clcc)
    row '25 kernels in PyOpenCL' "its cache $(calc "$own" 1), clcc $(calc "$clcc" 1) ms; driver's warm"
}

a_miss() {
    local state bare library layer rounds door
    unset OPENCL_LAYERS
    # A driver without a build-id is hashed once per installation.
    program k.cl 1 2
    clcc build -q k.cl
    program k.cl 25 1
    for state in empty warm; do
        local -a cache=(on_empty)
        rounds=15
        [ $state = empty ] || cache=() rounds=31
        rm -f bare ./*.ms
        for _ in $(seq $rounds); do
            "${cache[@]}" built source >>bare
            "${cache[@]}" built library >>library.ms
            "${cache[@]}" built source "OPENCL_LAYERS=$LAYER" >>layer.ms
        done
        # The machine's speed drifts, so each round is compared with its own bare build.
        for door in library layer; do
            paste $door.ms bare | awk '{ print $1 - $2 }' >$door
        done
        figures bare library layer
        row "a miss, $state driver cache" "bare $bare ms; library $library, layer $layer more" 'x1.05 or +5 ms' \
            "($library <= 0.05 * $bare || $library <= 5) && ($layer <= 0.05 * $bare || $layer <= 5)"
    done
}

# cracked [LAYERS]: the time in its compiles, links and requests for binaries, by a layer on top.
cracked() {
    rm -f steps
    STOPWATCH_LOG=$PWD/steps OPENCL_LAYERS=${1:+$1:}$BUILD_DIR/tests/.libs/stopwatch.so crack >/dev/null
    awk '{ sum += $1 } END { print sum }' steps
}

hashcat_steps() {
    local source_empty source_warm clcc_empty clcc_warm
    command -v hashcat >/dev/null || skip 'hashcat is not installed'
    unset OPENCL_LAYERS
    cracked >source_empty
    cracked >source_warm
    crack clcc run --wait >/dev/null
    for _ in 1 2 3 4 5; do
        on_empty cracked "$LAYER" >>clcc_empty
        cracked "$LAYER" >>clcc_warm
    done
    figures source_empty source_warm clcc_empty clcc_warm
    ratio 'hashcat, empty: source / clcc' "$source_empty" "$clcc_empty" 20
    ratio '  warm: source / clcc' "$source_warm" "$clcc_warm" 0
    chart 'hashcat, empty driver cache' "$source_empty" "$clcc_empty"
    chart 'hashcat, warm driver cache' "$source_warm" "$clcc_warm"
}

kernel_speed() {
    local source hit items=65536
    unset OPENCL_LAYERS
    [[ $DRIVER != nvidia* ]] || items=4194304
    program k.cl 2 1
    local launches=(k.cl "f1:$items:64" again)
    launcher library "${launches[@]}" >/dev/null
    clcc warm -q
    for _ in $(seq 11); do
        LAUNCHER_OPTIONS=-I. launcher source "${launches[@]}" | tail -n 1 >>source.ms
        on_empty launcher library "${launches[@]}" | tail -n 1 >>hit.ms
    done
    local spread
    spread=$(sort -g source.ms | sed -n '1p; $p' | paste -sd-)
    source=$(median 1 <source.ms) hit=$(median 1 <hit.ms)
    row 'a launch' "source $source ($spread), hit $hit ms" 'within noise' "$hit <= ${spread#*-} || $hit <= 1.03 * $source"
}

parts() {
    for driver in 'pocl*' intel-cpu nvidia; do
        on "$driver" clblast
        on "$driver" one_program
        on "$driver" pyopencl
        on "$driver" kernel_speed
        on "$driver" hashcat_steps
    done
    on 'rusticl*' one_program
    on_executing a_miss
}
run_parts parts
