#!/usr/bin/env bash
# The benchmark, part two: what clcc itself costs. docs/performance.md explains each figure.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/ports/wine.sh
. "$(dirname "$0")/../ports/wine.sh"
[ ! -d "$WINEPREFIX" ] || start_wine

# hit_cost DOOR WAY [COMMAND]: a hit that way, under that command.
hit_cost() {
    local kernels raw clcc
    unset OPENCL_LAYERS
    for kernels in 1 25; do
        program k.cl $kernels 1
        clcc build -q k.cl
        clcc extract -o raw k.cl
        "${@:3}" hit 301 raw "$2" k.cl raw >steady
        raw=$(median 1 <steady) clcc=$(median 2 <steady)
        row "$1 hit, $kernels kernels" "raw $(calc "$raw" 3) ms, clcc $(calc "$clcc" 3) ms" 'x1.10 + 0.5 ms' \
            "$clcc <= 1.1 * $raw + 0.5"

        for _ in $(seq 101); do
            echo "$(hit 1 raw k.cl raw) $("${@:3}" hit 1 "$2" k.cl raw)"
        done >first
        raw=$(median 1 <first) clcc=$(median 2 <first)
        row "  first of a process" "raw $(calc "$raw" 3) ms, clcc $(calc "$clcc" 3) ms" '+1 ms' "$clcc <= $raw + 1"
    done
    equal "$(clcc stats --json | jq .misses)" 2
}
library_hit() { hit_cost library clcc; }
layer_hit() { hit_cost layer plain clcc run; }

# The same under Wine, with the DLL. Wine starts slowly, so there are fewer processes.
windows_hit() {
    local kernels raw clcc
    [ -d "$WINEPREFIX" ] || skip "run './bootstrap windows' first"
    unset OPENCL_LAYERS
    for kernels in 1 25; do
        program k.cl $kernels 1
        rm -rf "$CLCC_DIR"
        windows tests/ports/windows_app store=k.cl 2>/dev/null
        clcc extract -o raw "$(clcc ls --json | jq -r '.entries[0].key')"
        windows tests/bench/hit 301 raw clcc k.cl raw >steady
        raw=$(median 1 <steady) clcc=$(median 2 <steady)
        row "Wine hit, $kernels kernels" "raw $(calc "$raw" 3) ms, clcc $(calc "$clcc" 3) ms" 'x1.10 + 0.5 ms' \
            "$clcc <= 1.1 * $raw + 0.5"

        for _ in $(seq 21); do
            echo "$(windows tests/bench/hit 1 raw k.cl raw) $(windows tests/bench/hit 1 clcc k.cl raw)" | tr -d '\r'
        done >first
        raw=$(median 1 <first) clcc=$(median 2 <first)
        row "  first of a process" "raw $(calc "$raw" 3) ms, clcc $(calc "$clcc" 3) ms" '+1 ms' "$clcc <= $raw + 1"
    done
}

layer_overhead() {
    local bare layer under=(env "OPENCL_LAYERS=$BUILD_DIR/.libs/libclcc-layer.so")
    unset OPENCL_LAYERS
    for _ in $(seq 101); do
        echo "$(env overhead start) $("${under[@]}" overhead start)"
    done >figures
    bare=$(median 1 <figures) layer=$(median 2 <figures)
    row 'layer, loader start' "bare $bare ms, layer $layer ms" '+1 ms' "$layer <= $bare + 1"

    for _ in $(seq 11); do
        echo "$(overhead enqueue) $("${under[@]}" overhead enqueue)"
    done >figures
    bare=$(median 1 <figures) layer=$(median 2 <figures)
    row 'layer, an enqueue' "bare $bare ns, layer $layer ns" '+50 ns' "$layer <= $bare + 50"

    layer=$("${under[@]}" layer_cases rounds 100000)
    row 'layer, 100,000 rounds' "$layer KiB of growth after the first 10,000" 'no leak' "$layer < 256"
}

# Both sides run under `clcc run`: as a layer under the system's loader, and as a driver under CUDA's.
cuda_loader_overhead() {
    local part what runs unit limit bare layer cuda_bare cuda
    find_cuda_loader
    unset OPENCL_LAYERS OCL_ICD_FILENAMES
    for part in 'start 101 ms 1' 'enqueue 11 ns 50'; do
        read -r what runs unit limit <<<"$part"
        for _ in $(seq "$runs"); do
            echo "$(overhead "$what") $(clcc run overhead "$what")" \
                "$(LD_LIBRARY_PATH=$CUDA_LOADER overhead "$what") $(LD_LIBRARY_PATH=$CUDA_LOADER clcc run overhead "$what")"
        done >figures
        bare=$(median 1 <figures) layer=$(median 2 <figures) cuda_bare=$(median 3 <figures) cuda=$(median 4 <figures)
        row "CUDA's loader, $what" "$cuda_bare to $cuda $unit; as a layer $bare to $layer" \
            "+$limit $unit" "$cuda - $cuda_bare <= $layer - $bare + $limit"
    done
}

many_files() {
    local i one two files=32
    [[ $DRIVER == pocl* ]] || files=256 # for about as long a run
    unset OPENCL_LAYERS
    for i in $(seq $files); do
        program "k$i.cl" 3 "$i"
    done
    for _ in 1 2 3; do
        for i in 1 2; do
            rm -rf "$CLCC_DIR"
            timed empty_driver_cache clcc build -j$i k*.cl
        done | paste -s
    done >parallel
    one=$(median 1 <parallel) two=$(median 2 <parallel)
    row "build, $files files" "-j1 $(calc "$one / 1000") s, -j2 $(calc "$two / 1000") s: x$(calc "$one / $two")" 'x1.7' "$one / $two >= 1.7"

    # Copies have their originals' keys, and each is read, scanned, looked up and checked.
    for i in $(seq $((files + 1)) 500); do
        cp "k$((i % files + 1)).cl" "k$i.cl"
    done
    for _ in $(seq 11); do
        echo "$(timed clcc build k1.cl) $(timed clcc build k*.cl)"
    done >idle
    one=$(median 1 <idle) two=$(calc "($(median 2 <idle) - $one) / 499" 3)
    row 'nothing to do, 500 files' "$(calc "$one" 0) ms start-up, $two ms a file" '1 ms a file' "$two < 1"
}

scanning() {
    local i speed DRIVER=-
    for i in $(seq 20); do
        grep -hv '^#include' "$SOURCE_DIR"/kernels/*.cl
        printf '#define STEP%d(x) \\\n    ((x) * __private_scale + %d) // "a step"\n' "$i" "$i"
    done >part
    for i in $(seq 100); do
        cp part "h$i.h"
        echo "#include \"h$i.h\""
    done >headers.cl
    cat h*.h >whole.cl
    for i in whole headers; do
        speed=$(internals scan 31 $i.cl | median)
        row "scan $(calc "$(wc -c <whole.cl) / 1e6" 1) MB, $([ $i = whole ] && echo 'one file' || echo '100 headers')" "$speed MB/s" '500 MB/s' "$speed >= 500"
    done

    local small large column
    for i in $(seq 10); do cat whole.cl; done >tenfold.cl
    for _ in $(seq 21); do
        echo "$(internals cost 1 whole.cl | tail -n 1) $(internals cost 1 tenfold.cl | tail -n 1)"
    done >figures
    for column in 1:ms 2:KiB; do
        small=$(median "${column%:*}" <figures) large=$(median $((${column%:*} + 2)) <figures)
        row 'a source 10 times larger' "$small and $large ${column#*:}: x$(calc "$large / $small")" 'x12' "$large <= 12 * $small"
    done
}

a_large_cache() {
    local command time DRIVER=-
    kernel k.cl 1 '#warning for the log'
    clcc build -q k.cl 2>/dev/null
    internals fill 99999 "$(clcc key k.cl)"
    sync
    for command in ls 'ls --json' log; do
        # shellcheck disable=SC2086 # a command and its flag
        time=$(for _ in 1 2 3 4 5; do timed clcc $command; done | median)
        if [ "$command" = log ]; then
            row "log, 100,000 entries" "$time ms" '50 ms' "$time < 50"
        else
            row "$command, 100,000 entries" "$(calc "$time / 1000") s" '2 s' "$time < 2000"
        fi
    done

    local key small large
    unset OPENCL_LAYERS
    key=$(clcc key k.cl)
    clcc gc >/dev/null
    for _ in $(seq 41); do
        rm -rf small
        CLCC_DIR=$PWD/small clcc build -q k.cl 2>/dev/null
        CLCC_DIR=$PWD/small internals store 99 "$key" >/dev/null
        CLCC_DIR=$PWD/small hit 51 clcc k.cl - | median >>hit.small
        hit 51 clcc k.cl - | median >>hit.large
        CLCC_DIR=$PWD/small internals store 11 "$key" | median >>store.small
        internals store 11 "$key" | median >>store.large
    done
    for command in hit store; do
        small=$(median <$command.small) large=$(median <$command.large)
        row "a $command" "100 entries $small, 100,000 $large ms" 'x1.10' "$large <= 1.1 * $small"
    done
}

a_large_pack() {
    local time DRIVER=-
    kernel k.cl 1
    clcc build -q k.cl
    internals fill 9999 "$(clcc key k.cl)"
    time=$(timed clcc pack -o kernels.c --c-array kernels)
    clcc pack -o app.pack >/dev/null
    row 'pack, 10,000 entries' "$(calc "$(wc -c <app.pack) / 1e6" 0) MB in $(calc "$time / 1000") s"
    time=$(for _ in $(seq 101); do internals find 1 app.pack; done | median)
    row '  open it and find one' "$time ms" '1 ms' "$time < 1"
    time=$(timed "${CC:-cc}" -O2 -g -c kernels.c)
    row '  compile it as a C array' "$(calc "$time / 1000") s" 'seconds' "$time < 10000"
}

parts() {
    on_executing library_hit
    on_executing layer_hit
    on pocl windows_hit
    on rusticl layer_overhead
    on rusticl cuda_loader_overhead
    on pocl many_files
    on intel-cpu many_files
    on oclgrind scanning
    on oclgrind a_large_cache
    on oclgrind a_large_pack
}
run_parts parts
