# shellcheck shell=bash
# The earlier releases, built from the project's own history. Their keys hold this machine's drivers,
# so the entries that they store cannot be kept as sample files.

FIRST_RELEASE=5d14f18
# shellcheck disable=SC2034 # the test scripts use it
LAST_RELEASE=e68c6bc

# use_release COMMIT: sets RELEASE to its build folder, which lies beside the test drivers.
use_release() {
    local commit=$1
    local folder=$DRIVERS_DIR/clcc-$commit
    RELEASE=$folder/build
    [ ! -e "$folder/ready" ] || return 0
    git -C "$SOURCE_DIR" -c safe.directory='*' cat-file -e "$commit" 2>/dev/null ||
        skip "an earlier release is built from the git history, which this tree lacks"
    mkdir -p "$RELEASE"
    (
        flock 3
        [ ! -e "$folder/ready" ] || exit 0
        unset CFLAGS LDFLAGS MAKEFLAGS
        git -C "$(git -C "$SOURCE_DIR" -c safe.directory='*' rev-parse --show-toplevel)" -c safe.directory='*' archive "$commit" |
            tar -xm -C "$folder"
        cd "$RELEASE" || exit
        (cd .. && autoreconf --install)
        ../configure --quiet --disable-dependency-tracking --disable-static CFLAGS=-O0
        make -s -j2 clcc libclcc-layer.la
        touch "$folder/ready"
    ) 3>"$folder/lock" >"$CASE/release.log" 2>&1
}

# old ARGUMENT...: that release's tool, with its own layer and worker.
old() { "$RELEASE/clcc" "$@"; }

# This comes first, on a driver that mounts nothing, so that the system's own files are built with.
the_release_is_built() {
    use_release "$FIRST_RELEASE"
    prints 'clcc 0.2.0' old --version
}
on oclgrind the_release_is_built
