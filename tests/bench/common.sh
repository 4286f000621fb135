# shellcheck shell=bash
# What the parts of the benchmark share. Sides take turns within one run and are compared by their
# medians. ONLY=PATTERN chooses parts, as in the tests.
# shellcheck source=tests/cli/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cli/harness.sh"
export LC_ALL=C
PATH=$BUILD_DIR/tests/bench:$PATH

# on_executing FUNCTION: on every driver that can launch a kernel.
on_executing() { on_some 'pocl* rusticl* oclgrind intel-cpu' "$1"; }

# median [COLUMN]
median() { awk -v c="${1:-1}" '{ print $c }' | sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

calc() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }

# row WHAT FIGURES [TARGET CONDITION]
row() {
    local verdict=''
    [ $# = 2 ] || verdict="$3: $(awk "BEGIN { print ($4) ? \"met\" : \"MISSED\" }")"
    printf '%-9s %-28s %-44s %s\n' "$DRIVER" "$1" "$2" "$verdict" >&9
}

# Prints the milliseconds that a command takes.
timed() {
    local start=$EPOCHREALTIME
    "$@" >"$CASE/timed" 2>&1 || fail "$* failed: $(tail "$CASE/timed")"
    calc "($EPOCHREALTIME - $start) * 1000" && echo
}

# program FILE KERNELS SEED: kernels with a loop, local memory and some library calls.
program() {
    local i
    write common.h '#define TILE 64'
    {
        echo '#include "common.h"'
        for i in $(seq "$2"); do
            cat <<END
kernel void f$i(global int *out)
{
    local float tile[TILE];
    const int n = 64 + out[get_global_id(0)];
    float sum = $3;
    tile[get_local_id(0) % TILE] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < n; j++)
        sum += sin(tile[j % TILE] * $i) + sqrt(fabs(sum));
    out[get_global_id(0)] = sum;
}
END
        done
    } >"$1"
}

export LAYER=$BUILD_DIR/.libs/libclcc-layer.so

# figures FILE...: the median of each file, in a variable of its name.
figures() {
    local name
    for name in "$@"; do
        printf -v "$name" %s "$(calc "$(median 1 <"$name")" 1)"
    done
}

# ratio WHAT SLOW FAST TARGET: a target of 0 is none.
ratio() {
    local target=("x$4" "$2 / $3 >= $4")
    [ "$4" != 0 ] || target=()
    row "$1" "$2 ms / $3 ms: x$(calc "$2 / $3")" "${target[@]}"
}

# chart WHAT WITHOUT WITH: a pair of bars for chart.awk, in milliseconds.
chart() { printf '%s\t%s\t%s\t%s\n' "$1" "$DRIVER" "$2" "$3" >>"$BUILD_DIR/chart.tsv"; }

# on_empty FUNCTION...: like empty_driver_cache, for a function.
on_empty() {
    local folder
    folder=$(mktemp -d "$CASE/driver.XXXXXX")
    XDG_CACHE_HOME=$folder CUDA_CACHE_PATH=$folder "$@"
}
timed_on_empty() { on_empty timed "$@"; }

# built WAY [ENVIRONMENT...]: the build alone, with an empty clcc cache. The worker is stopped
# afterwards, so that it does not run into the next round.
built() {
    local -x CLCC_DIR
    CLCC_DIR=$(mktemp -d "$CASE/cache.XXXXXX")
    cp -r "$CASE/cache/v1" "$CLCC_DIR"
    : >elapsed
    env LAUNCHER_TIMES=elapsed LAUNCHER_OPTIONS=-I. "${@:2}" launcher "$1" k.cl "=pkill -f 'internal-[w]ork $CLCC_DIR\$' || :"
    cut -d' ' -f1 elapsed
}

# run_parts FUNCTION: runs the `on` lines in that function. A plain success prints only its rows.
run_parts() {
    set -o pipefail
    {
        "$1"
        done_testing
    } | awk '!/^(ok|1\.\.)/ || /SKIP/'
}
