#!/bin/sh
# Precompiles kernels/*.cl, then runs each example from source and from the cache. Every run gets
# an empty driver cache, as on a new machine or in a new container.
# usage: demo.sh SOURCE-DIR BUILD-DIR
set -eu

build=$(cd "$2" && pwd)
cd "$1"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CLCC_DISABLE CLCC_READONLY CLCC_PATH POCL_CACHE_DIR
export CLCC_DIR="$scratch/clcc" CLCC_CONFIG=/dev/null

fresh() {
    driver_cache=$(mktemp -d "$scratch/driver.XXXXXX")
    env XDG_CACHE_HOME="$driver_cache" CUDA_CACHE_PATH="$driver_cache" "$@"
}

# Runs an example, which checks its own result, and prints its milliseconds.
milliseconds() {
    outcome=$1
    shift
    output=$(fresh "$@") || {
        echo "$output" >&2
        return 1
    }
    echo "$output" | sed -n "s/.*: correct, $outcome, first result after \(.*\) ms/\1/p" | grep . || {
        echo "demo: expected the outcome '$outcome': $output" >&2
        return 1
    }
}

echo '$ clcc devices'
fresh "$build/clcc" devices
echo
echo '$ clcc build --local-size 16 --local-size 64 kernels/*.cl'
fresh "$build/clcc" build --local-size 16 --local-size 64 kernels/*.cl
echo
echo "From asking for the program to its first result, on the first device:"
printf '%-10s %13s %13s %9s  %s\n' example "source build" "cache hit" faster result
for example in reduce saxpy loop saxpy_cpp; do
    [ -x "$build/examples/$example" ] || continue
    source_ms=$(milliseconds uncached CLCC_DISABLE=1 "$build/examples/$example")
    hit_ms=$(milliseconds hit "$build/examples/$example")
    LC_ALL=C awk -v name="$example" -v source="$source_ms" -v hit="$hit_ms" 'BEGIN {
        printf "%-10s %10.1f ms %10.1f ms %8.0fx  correct\n", name, source, hit, source / (hit + 0.01)
    }'
done
echo
echo '$ clcc stats'
"$build/clcc" stats
