#!/bin/sh
# Prints a driver's logs for the sources here, one after another, with what it writes to stderr.
# usage: OCL_ICD_VENDORS=DIR capture.sh PROBE >DRIVER.log
set -eu
cd "$(dirname "$0")"
export XDG_CACHE_HOME=/tmp/clcc-capture CUDA_CACHE_DISABLE=1
probe=$1

capture() {
    rm -rf "$XDG_CACHE_HOME"
    echo "--- $1"
    { "$probe" --bare --build-only --options "$3" "$2" >/dev/null; } 2>&1
    echo
}

for name in errors warning line fatal link memory; do
    capture $name $name.cl '-I inc'
done
capture option link.cl -cl-bogus
capture define link.cl '-DAA=1 -DAA=2 -Dnowhere=1+'
capture verbose warning.cl -cl-nv-verbose
rm -rf "$XDG_CACHE_HOME"
