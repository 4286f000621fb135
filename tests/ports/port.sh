# shellcheck shell=bash
# What the tests of the builds for other systems share. A script sets PORT, and defines `foreign` to
# run a program of that build. BUILD_DIR is still this machine's own build.
# shellcheck source=tests/cli/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cli/harness.sh"
PORT_DIR=$BUILD_DIR/$PORT

the_unit_tests_pass() {
    local program programs
    programs=$(find "$PORT_DIR/${UNIT_FOLDER:-tests/unit}" -maxdepth 1 -type f -executable | sort)
    [ "$(wc -l <<<"$programs")" -gt 10 ]
    for program in $programs; do
        if [[ $PORT == aarch64 && $program == */runner ]]; then
            remark 'runner: skipped, since it starts itself again, which a program under QEMU cannot do'
            continue
        fi
        CMOCKA_MESSAGE_OUTPUT=TAP SOURCE_DIR=$SOURCE_DIR exits 0 foreign "$program"
        remark "${program##*/}: $(grep -v SKIP "$OUT" | grep -c '^ok' || :) passed, $(grep -c SKIP "$OUT" || :) skipped"
    done
}
