# shellcheck shell=bash
# Where each test driver is, and what it needs around it. DRIVERS_DIR is the folder that set-up made.

# shellcheck disable=SC2034 # for the scripts that read this file
KNOWN_DRIVERS=(pocl pocl7 rusticl rusticl25 oclgrind intel-cpu intel-gpu amd rusticl-new intel-gpu-new amd-new)

# is_new NAME: it comes from Debian testing, whose versions move.
is_new() { [[ $1 == *-new ]]; }

# driver_library NAME: what its .icd file holds. Nothing is printed for a driver that is missing.
driver_library() {
    case $1 in
    pocl | rusticl) cat /etc/OpenCL/vendors/"$1"*.icd 2>/dev/null ;;
    oclgrind) find /usr/lib*/oclgrind /usr/local/lib -name liboclgrind-rt-icd.so -print -quit 2>/dev/null ;;
    esac
    [ -f "$DRIVERS_DIR/$1.ready" ] || return 0
    case $1 in
    pocl7) echo "$DRIVERS_DIR/pocl7/lib/libpocl.so.2" ;;
    intel-cpu) echo "$DRIVERS_DIR/intel-cpu/lib/intel-ocl-cpu/libintelocl.so" ;;
    intel-gpu*) echo /usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so ;;
    rusticl?*) echo libRusticlOpenCL.so.1 ;;
    amd*) echo libamdocl64.so ;;
    esac
}

# why_missing NAME
why_missing() {
    case $1 in
    pocl7 | rusticl25 | intel-cpu | intel-gpu | amd | *-new | cuda-loader)
        cat "$DRIVERS_DIR/$1.missing" 2>/dev/null || echo 'the driver is not set up: run ./bootstrap drivers'
        ;;
    *) echo 'the driver is not installed' ;;
    esac
}

# driver_executes NAME: the others have no GPU behind them, and only compile, link and load.
driver_executes() { [[ $1 != intel-gpu* && $1 != amd* ]]; }

# driver_trees NAME: the folders of DRIVERS_DIR that are laid over the system for it, topmost first.
driver_trees() {
    case $1 in
    intel-gpu) echo i915 intel-gpu ;;
    rusticl25) echo debian13 ;;
    amd) echo amd debian13 ;;
    rusticl-new) echo testing ;;
    intel-gpu-new) echo i915 testing ;;
    amd-new) echo amd testing ;;
    esac
}

# enter_namespace ARGUMENT...: starts the script again in a mount namespace of its own, if it can.
enter_namespace() {
    if [ "${MOUNT_NAMESPACE_OF:-}" != $$ ] && [ -f "$0" ] && unshare --mount true 2>/dev/null; then
        MOUNT_NAMESPACE_OF=$$ exec unshare --mount "$BASH" "$0" "$@"
    fi
}

# can_mount NAME
can_mount() { [[ -z $(driver_trees "$1") || ${MOUNT_NAMESPACE_OF:-} == "$$" ]]; }

# mount_driver NAME: makes it look installed, to this script and all that it starts. A later Debian's
# libc then runs the system's own programs too.
MOUNTED=()
mount_driver() {
    local folder tree layers
    can_mount "$1" || return
    # /etc may name a library to preload, so it comes last and goes first.
    for folder in usr/bin usr/include usr/lib etc; do
        layers=
        for tree in $(driver_trees "$1"); do
            [ ! -d "$DRIVERS_DIR/$tree/$folder" ] || layers+=$tree/$folder:
        done
        [ -n "$layers" ] || continue
        (cd "$DRIVERS_DIR" && mount -n -t overlay -o "lowerdir=$layers/$folder" overlay "/$folder") || return
        MOUNTED=("/$folder" "${MOUNTED[@]}")
    done
}

unmount_driver() {
    [ ${#MOUNTED[@]} = 0 ] || umount -n --lazy "${MOUNTED[@]}"
    MOUNTED=()
}

# export_driver_variables NAME: all but OCL_ICD_VENDORS.
export_driver_variables() {
    export RUSTICL_ENABLE=llvmpipe
    # PoCL starts the SPIR-V translator of its own installation.
    [ "$1" != pocl7 ] || PATH=$PATH:$DRIVERS_DIR/pocl7/bin
    driver_executes "$1" || export TEST_NO_EXECUTION=1
}
