# shellcheck shell=bash
# Running the programs of `./bootstrap windows` under Wine, whose OpenCL.dll calls the case's driver.

export WINEPREFIX=$BUILD_DIR/windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export WINEPATH="Z:$BUILD_DIR/windows/prefix/bin;Z:$BUILD_DIR/windows/needs/bin"
# One server stays for all the cases. Its services would otherwise hold each command's output open.
start_wine() {
    mkdir -p "$WINEPREFIX"
    wineserver -p 9>&-
    trap 'wineserver -k; kill_workers; rm -rf "$SCRATCH"' EXIT
    wine wineboot >/dev/null 2>&1 9>&-
}

# windows FOLDER/PROGRAM ARGUMENT...: one that uses the DLL.
windows() { wine "$BUILD_DIR/windows/${1%/*}/.libs/${1##*/}.exe" "${@:2}"; }
