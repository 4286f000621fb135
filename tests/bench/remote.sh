#!/usr/bin/env bash
# The benchmark, part four: nginx on loopback as the remote. docs/performance.md explains each figure.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/servers.sh
. "$SOURCE_DIR/tests/cli/servers.sh"

set_up() {
    start_nginx
    unset OPENCL_LAYERS CLCC_REMOTE_TIMEOUT
    clcc keygen key >/dev/null
    export CLCC_TRUSTED_KEYS=$PWD/key.pub CLCC_REMOTE_CA=$CERTIFICATE
}

first_start() (
    new_machine
    OPENCL_LAYERS=$LAYER timed ./blas
    cmp expected "$CASE/timed"
    equal "$(clcc stats --json | jq .misses)" 0
)

# The traffic since the log was emptied, headers included.
traffic() { awk '{ n[$1 " " $2]++; up += $5; down += $6 } END { for (k in n) printf "%d %s, ", n[k], k; print up " B up, " down " B down" }' "$ACCESS_LOG"; }

clblast_on_a_new_machine() {
    local source http https round
    set_up
    build_blas
    clcc run --wait ./blas >expected
    row 'CLBlast, the first machine' "$(traffic)"
    : >"$ACCESS_LOG"
    CLCC_SIGNING_KEY=key clcc push -q
    row '  its push' "$(traffic)"
    for round in $(seq 15); do
        if [ "$round" -le 3 ]; then
            timed_on_empty ./blas >>source
        fi
        first_start >>http
        : >"$ACCESS_LOG"
        CLCC_REMOTE=$HTTPS/open first_start >>https
    done
    row '  each other machine' "$(traffic)"
    figures source http https
    ratio '  source / http' "$source" "$http" 40
    ratio '  source / https' "$source" "$https" 40
}

a_remote_miss() {
    local alone http https scheme
    set_up
    program k.cl 1 2
    clcc build -q k.cl
    program k.cl 1 1
    for _ in $(seq 41); do
        built library CLCC_REMOTE=off >>alone
        built library >>http.ms
        built library "CLCC_REMOTE=$HTTPS/open" >>https.ms
    done
    equal "$(grep -c '^GET 404' "$ACCESS_LOG")" 83
    for scheme in http https; do
        paste $scheme.ms alone | awk '{ print $1 - $2 }' >$scheme
    done
    figures alone http https
    row 'a remote miss' "local $alone ms; http $http, https $https more" '+20 ms' "$http <= 20 && $https <= 20"
}

parts() {
    on pocl clblast_on_a_new_machine
    on pocl a_remote_miss
}
run_parts parts
