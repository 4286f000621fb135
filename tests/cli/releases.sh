# shellcheck shell=bash
# Release 0.2.0, built from the project's own history. Its keys hold this machine's drivers, so the
# entries that it stores cannot be kept as sample files.

RELEASE_COMMIT=5d14f18

# Sets RELEASE to its build folder, which lies beside the test drivers.
use_release() {
    local folder=$DRIVERS_DIR/clcc-0.2.0
    RELEASE=$folder/build
    [ ! -e "$folder/ready" ] || return 0
    git -C "$SOURCE_DIR" -c safe.directory='*' cat-file -e $RELEASE_COMMIT 2>/dev/null ||
        skip "release 0.2.0 is built from the git history, which this tree lacks"
    mkdir -p "$RELEASE"
    (
        flock 3
        [ ! -e "$folder/ready" ] || exit 0
        unset CFLAGS LDFLAGS MAKEFLAGS
        git -C "$(git -C "$SOURCE_DIR" -c safe.directory='*' rev-parse --show-toplevel)" -c safe.directory='*' archive $RELEASE_COMMIT |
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
    use_release
    prints 'clcc 0.2.0' old --version
}
on oclgrind the_release_is_built
