# shellcheck shell=bash
# What a case asserts about a command, its output and what reached the driver.
# harness.sh loads this file.

fail() {
    local frame=0
    {
        echo "$*"
        while [ $frame -lt 4 ] && caller $frame; do frame=$((frame + 1)); done
    } | tee -a "$CASE/failures"
    exit 1
} >&2

equal() { [ "$1" = "$2" ] || fail "got '$1', expected '$2'"; }
differs() { [ "$1" != "$2" ] || fail "got '$1' twice"; }
holds() { grep -qF -- "$2" "$1" || fail "no '$2' in: $(head -c 2000 "$1")"; }
matches() { grep -qE -- "$2" "$1" || fail "no /$2/ in: $(head -c 2000 "$1")"; }

lacks() {
    local status=0
    grep -qF -- "$2" "$1" || status=$?
    [ $status != 0 ] || fail "'$2' is in: $(head -c 2000 "$1")"
    [ $status = 1 ] || fail "$1 cannot be read"
}

# exits STATUS COMMAND...: leaves the output in the files $OUT and $ERR, and the spy's log fresh.
exits() {
    local status=0
    OUT=$CASE/out ERR=$CASE/err
    await_workers
    : >"$SPY_LOG"
    "${@:2}" >"$OUT" 2>"$ERR" || status=$?
    await_workers
    [ "$status" = "$1" ] || fail "status $status, expected $1, from: ${*:2}"$'\n'"$(tail -n 20 "$OUT" "$ERR")"
}

# code_that_writes VALUE: the words that probe prints in that value's place where nothing executes,
# one for each device. They come from a bare build of a kernel that does nothing else.
code_that_writes() {
    local hardware=${TEST_AMD_DEVICES:-}${TEST_INTEL_PCI_ID:-}-${TEST_INTEL_REVISION:-}
    local known=$SCRATCH/code/$DRIVER-$hardware-$1
    if [ ! -s "$known" ]; then
        kernel "$known.cl" "$1"
        OPENCL_LAYERS='' OCL_ICD_FILENAMES='' empty_driver_cache probe --bare "$known.cl" >"$known" || fail "no bare build writes $1"
    fi
    cut -d' ' -f1 "$known"
}

# decode_values TEXT: in $OUT, puts each number of the text in the place of the code that writes it.
# Any other code stays as it is, so a stale program fails the comparison that follows.
decode_values() {
    local word code
    grep -q 'code-[0-9a-f]' "$OUT" || return 0
    for word in ${1//,/ }; do
        [[ $word =~ ^[0-9]+$ ]] || continue
        for code in $(code_that_writes "$word"); do
            sed -i "s/$code/$word/g" "$OUT"
        done
    done
}

# prints TEXT COMMAND...: lines are joined with commas.
prints() {
    exits 0 "${@:2}"
    decode_values "$1"
    [ "$(paste -sd, "$OUT")" = "$1" ] || fail "got '$(cat "$OUT")', expected '$1', from: ${*:2}"$'\n'"$(tail "$ERR")"
}

# refuses STATUS TEXT COMMAND...: with one line on stderr, which holds the text.
refuses() {
    exits "$1" "${@:3}"
    holds "$ERR" "$2"
    equal "$(wc -l <"$ERR")" 1
}

# json FILTER VALUE: of the last command's output.
json() {
    [ -s "$OUT" ] || fail 'the command printed nothing'
    equal "$(jq -r "$1" "$OUT" | paste -sd,)" "$2"
}

# An empty log proves nothing unless the spy is loaded. That is tried once for each way of loading it.
check_spy() {
    local folder way="$DRIVER ${OPENCL_LAYERS:-} ${LD_LIBRARY_PATH:-}"
    ! grep -qsxF "$way" "$SCRATCH/spied" || return 0
    folder=$(mktemp -d "$SCRATCH/spy.XXXXXX")
    env -u POCL_DEVICES -u POCL_CACHE_DIR XDG_CACHE_HOME="$folder" OCL_ICD_VENDORS="$SCRATCH/icd/$DRIVER/" \
        RUSTICL_ENABLE=llvmpipe SPY_LOG="$folder/log" SPY_REFUSE=create ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 \
        probe --binary "$SCRATCH/icd/$DRIVER/driver.icd" >"$folder/output" 2>&1 || :
    [ -s "$folder/log" ] || fail "the spy is not loaded: $(cat "$folder/output")"
    echo "$way" >>"$SCRATCH/spied"
}

# reached CALL COUNT: what the driver saw during the last command.
reached() {
    if [ "$2" = 0 ]; then
        grep -qE "\"${1%% *}[\" ]" "$SOURCE_DIR"/tests/icd/*.c || fail "no test driver records '$1'"
        [ -s "$SPY_LOG" ] || check_spy
    fi
    [ "$(grep -c "^$1 " "$SPY_LOG" || :)" = "$2" ] || fail "expected $2 of '$1', and the driver saw: $(cat "$SPY_LOG")"
}

entries() { { find "$CLCC_DIR" -name '*.entry' 2>/dev/null || :; } | sort; }
count_entries() { entries | grep -c . || :; }

pending_jobs() { find "$CLCC_DIR" -name '*.job' 2>/dev/null | grep -c . || :; }

# eventually COMMAND...
eventually() {
    local end=$((SECONDS + PATIENCE))
    until "$@"; do
        [ $SECONDS -lt $end ] || fail "it never came true: $*"
        sleep 0.05
    done
}

is_quiet() { [ "$(pending_jobs)$(workers)" = 0 ]; }

has_ended() { [[ $(ps -o stat= -p "$1" || :) != [!Z]* ]]; }
