# shellcheck shell=bash
# Running the programs of `./bootstrap windows` under Wine, whose OpenCL.dll calls the case's driver.

export WINEPREFIX=$BUILD_DIR/windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export WINEPATH="Z:$BUILD_DIR/windows/prefix/bin;Z:$BUILD_DIR/windows/needs/bin"

# Debian's Wine looks for its server under TMPDIR, and each case has a TMPDIR of its own.
wine() { TMPDIR=$SCRATCH command wine "$@"; }
wineserver() { TMPDIR=$SCRATCH command wineserver "$@"; }

# One server stays for all the cases. One that came and went could hang up on the next command, and
# its services would hold each command's output open.
start_wine() {
    mkdir -p "$WINEPREFIX"
    wineserver -p 9>&-
    trap 'wineserver -k; kill_workers; rm -rf "$SCRATCH"' EXIT
    wine wineboot >/dev/null 2>&1 9>&-
}

# windows FOLDER/PROGRAM ARGUMENT...: one that uses the DLL.
windows() { wine "$BUILD_DIR/windows/${1%/*}/.libs/${1##*/}.exe" "${@:2}"; }
