# shellcheck shell=bash
# Builds through each door, and the oracle that they are compared with, which is the bare driver.
# harness.sh loads this file.

# bare VALUE FILE [OPTIONS]: without clcc, on an empty driver cache. VALUE may be "error".
bare() {
    exits 0 empty_driver_cache probe --bare ${3:+--options "$3"} "$2"
    decode_values "$1"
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
    if [ "$DOOR" = library ] && ! is_sanitized; then
        bare "$1" "$3" "${4:-}"
    fi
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
