# shellcheck shell=bash
# The files, programs and surroundings that a case sets up.
# harness.sh loads this file.

# write FILE LINE...
write() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# kernel FILE EXPRESSION [LINE...]: the lines, then a kernel that writes the expression.
kernel() { write "$1" "${@:3}" "kernel void k(global int *o) { o[0] = $2; }"; }

# k.cl writes V, which inc/v.h defines as 1.
standard_tree() {
    kernel k.cl V '#include "v.h"'
    write inc/v.h '#define V 1'
}

# k.cl has a kernel that keeps N vectors alive at once, and a light one with local memory.
heavy_and_light() {
    write k.cl 'kernel void heavy(global float16 *o, int n) {' 'float16 a[N];' 'o += get_global_id(0) * N;' \
        '#pragma unroll' 'for (int i = 0; i < N; i++) a[i] = o[i];' 'for (int j = 0; j < n; j++)' \
        '#pragma unroll' 'for (int i = 0; i < N; i++) a[i] = a[i].s123456789abcdef0 * a[(i + 1) % N] + o[j].x;' \
        '#pragma unroll' 'for (int i = 0; i < N; i++) o[i] = a[i];' '}' \
        'kernel void light(global float *o) {' 'local float z[256];' 'z[get_local_id(0)] = sin(o[0]);' \
        'barrier(CLK_LOCAL_MEM_FENCE);' 'o[get_global_id(0)] = z[7];' '}'
}

# A C++ application loads the system's libstdc++ first, which is too old for Intel's CPU runtime.
allow_cxx() {
    driver_is intel-cpu || return 0
    mkdir cxx
    ln -s "$DRIVERS_DIR"/intel-cpu/lib/{libstdc++.so.6,libgcc_s.so.1} cxx
    export LD_LIBRARY_PATH=$PWD/cxx
}

# ./blas, a CLBlast client. A machine without CLBlast's headers may be given a built one.
build_blas() {
    cp "$BUILD_DIR/tests/blas" . 2>/dev/null ||
        ${CC:-cc} -O2 -DCL_TARGET_OPENCL_VERSION=120 "$SOURCE_DIR/tests/apps/blas.c" -o blas -lclblast -lOpenCL 2>/dev/null ||
        skip 'CLBlast is not installed'
}

# link_opener PROGRAM ARGUMENT...: tests/apps/opener.c, with a libclcc that the arguments name.
link_opener() {
    mkdir -p "$(dirname "$1")"
    # shellcheck disable=SC2086 # lists of flags
    ${CC:-cc} ${CFLAGS:-} -I"$SOURCE_DIR/lib" "$SOURCE_DIR/tests/apps/opener.c" -o "$@" ${LDFLAGS:-} -lz -lxxhash -ldl
}

# example PAGE TITLE LANGUAGE: the first such block under that heading of a page of the manual.
example() {
    awk -v title="## $2" -v fence="\`\`\`$3" '/^## / { here = $0 == title }
        /^```/ { on = here && $0 == fence && !seen++; next } on' "$SOURCE_DIR/docs/$1" | grep .
}

recipe() { example recipes.md "$@"; }

# action_step NAME: the script of that step of the action for GitHub. The name may be cut short.
action_step() {
    awk -v name="- name: $1" '/^    [-#] / { here = index($0, name); on = 0 } on { print substr($0, 9) }
        here && /run: \|/ { on = 1 }' "$SOURCE_DIR/action.yml" | grep .
}

# needed_by FILE...: the libraries that they link, in one line.
needed_by() { objdump -p "$@" | awk '$1 == "NEEDED" { print $2 }' | LC_ALL=C sort -u | xargs; }

system_loader() { env -u LD_LIBRARY_PATH ldd "$BUILD_DIR/tests/probe" | awk '/libOpenCL/ { print $3 }'; }

# Stages the build in ./root, and sets LIBDIR and INCLUDEDIR.
install_here() {
    MAKEFLAGS='' "${MAKE:-make}" -s -C "$BUILD_DIR" install DESTDIR="$PWD/root" >install.log 2>&1 || fail "$(cat install.log)"
    LIBDIR=$(dirname "$(find "$PWD/root" -name libclcc.a)")
    INCLUDEDIR=$(dirname "$(find "$PWD/root" -name clcc.h)")
    # Only a build for /usr has an absolute prefix there.
    sed -i "s,^prefix=/,prefix=$PWD/root/," "$LIBDIR"/pkgconfig/*.pc
    export INCLUDEDIR PKG_CONFIG_PATH=$LIBDIR/pkgconfig
}

# crack [COMMAND...]: hashcat, under that command, on the MD5 example of its documentation. Its own
# cache of kernels is emptied first.
EXAMPLE_HASH=8743b52063cd84097a65d1633f5c74f5
crack() {
    rm -rf "$XDG_CACHE_HOME/hashcat" "$HOME/.hashcat"
    echo hashcat >words
    "$@" hashcat --force --quiet --potfile-disable -D 1,2 -m 0 -a 0 $EXAMPLE_HASH words
}

# Writes in.pfm, a small picture for darktable.
make_picture() {
    perl -e 'print "PF\n96 64\n-1.0\n", map { pack "f<3", $_ % 96 / 96, int($_ / 96) / 64, $_ % 17 / 17 } 0 .. 96 * 64 - 1' >in.pfm
}

# use_devices same|different: two devices of PoCL, which renamed them after version 3, or two
# different ones of AMD.
use_devices() {
    local many=cpu single=cpu-minimal
    if driver_is amd; then
        [ "$1" = different ] || skip 'AMD has one offline device of each kind'
        use_hardware TEST_AMD_DEVICES=gfx906,gfx1030
        return
    elif [[ $(clcc devices) == *'PoCL '[0-3].* ]]; then
        many=pthread single=basic
    fi
    export POCL_DEVICES="$single $many"
    [ "$1" = different ] || POCL_DEVICES="$many $many"
}

own_architecture() { clcc devices --json | jq -r '.devices[0].architecture'; }

# elsewhere ARGUMENT...: `clcc build` with a cache of its own and, for a GPU, with no driver at all.
elsewhere() {
    local vendors=$OCL_ICD_VENDORS
    executes || vendors=$HOME
    OCL_ICD_VENDORS=$vendors clcc build --cache-dir "$CASE/builder" "$@"
}

# stand_in ARGUMENT...: `clcc run` with a cache of its own, on a machine whose only driver is $CPU. It
# has the compiler of the case's driver. The spy would see the stand-in, so it is left out.
stand_in() {
    local cpu=${CPU:-oclgrind}
    [ -d "$SCRATCH/icd/$cpu" ] || skip "$cpu: $(why_missing "$cpu")"
    env -u TEST_NO_EXECUTION -u OPENCL_LAYERS OCL_ICD_VENDORS="$SCRATCH/icd/$cpu/" clcc run --cache-dir "$CASE/builder" "$@"
}

# until_built COUNT COMMAND...: runs an application on a driver with no GPU behind it, until the spy
# has seen that many programs made. Its launches are left out, and it is ended before it waits.
until_built() {
    local id
    : >"$SPY_LOG"
    SPY_NO_GPU=1 "${@:2}" >"$CASE/started" 2>&1 &
    id=$!
    PATIENCE=600 eventually has_built "$1" $id
    kill -KILL $id 2>/dev/null || :
    wait $id 2>/dev/null || :
}
# Making a kernel shows that the last build has returned.
has_built() {
    awk -v count="$1" '/^(compile|link|load) / { made++ } /^kernel / && made >= count { found = 1 } END { exit !found }' "$SPY_LOG" ||
        has_ended "$2"
}

# use_chip NAME: the GPU that the driver is to see, by what follows the colon in its architecture.
use_chip() {
    local id revision vram
    declare -A hardware=([bdw]='0x1616 8 0' [skl]='0x1912 6 0' [apl]='0x5a84 0 0' [icllp]='0x8a52 7 0' [ehl]='0x4571 0 0'
        [tgllp]='0x9a49 1 0' [acm-g10]='0x56a0 8 8' [pvc]='0x0bd5 47 8' [mtl-h]='0x7d55 8 0' [arl-h]='0x7d51 8 0' [bmg-g21]='0xe20b 0 8')
    if driver_is amd; then
        use_hardware "TEST_AMD_DEVICES=$1"
    else
        read -r id revision vram <<<"${hardware[$1]}"
        use_hardware "TEST_INTEL_PCI_ID=$id" "TEST_INTEL_REVISION=$revision" "TEST_INTEL_VRAM=$vram"
    fi
}

# Sets CUDA_LOADER to the folder of CUDA's libOpenCL.so.1, and readies the case for it. That loader
# has no layers, so the spy poses as a driver. It also wants a slash after its vendors folder.
find_cuda_loader() {
    [ -f "$DRIVERS_DIR/cuda-loader.ready" ] || skip "CUDA's loader is missing: $(why_missing cuda-loader)"
    ! driver_is amd || skip "AMD's offline devices need a loader with layers"
    CUDA_LOADER=$(echo "$DRIVERS_DIR"/cuda-loader/targets/*/lib)
    export OCL_ICD_VENDORS=$SCRATCH/icd/$DRIVER/ OCL_ICD_FILENAMES=$SPY
    SPY_DRIVER=$(cat "$OCL_ICD_VENDORS/driver.icd")
    export SPY_DRIVER
}

# From here on, it is the loader of all programs.
use_cuda_loader() {
    find_cuda_loader
    export LD_LIBRARY_PATH=$CUDA_LOADER${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

empty_driver_cache() {
    local folder
    folder=$(mktemp -d "$CASE/driver.XXXXXX")
    env XDG_CACHE_HOME="$folder" CUDA_CACHE_PATH="$folder" "$@"
}

# Root passes every permission check, unless it drops that power.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --bounding-set=-dac_override,-dac_read_search,-fowner "$@"
    else
        "$@"
    fi
}

# From here on, taking a binary from PoCL never ends: it wants generic code, and its linker sleeps.
# Each such linker writes its process id to ./linker. A launch of the application's is not affected.
use_endless_linker() {
    write bin/ld '#!/bin/sh' "[ \"\$TMPDIR\" != '$TMPDIR' ] || exec $(command -v ld) \"\$@\"" \
        "echo \$\$ >'$PWD/linker'" "exec sleep $((2 * PATIENCE))"
    chmod +x bin/ld
    export COMPILER_PATH=$PWD/bin POCL_WORK_GROUP_SPECIALIZATION=0
}

# limit_memory MIB: what the made-up cgroup of `confined` has left. A running command sees a change.
limit_memory() {
    mkdir -p groups
    echo $((4096 << 20)) >groups/memory.max
    printf '%s\n' 'anon 1' "inactive_file $((100 << 20))" >groups/memory.stat
    echo $(((4096 + 100 - $1) << 20)) >groups/new
    mv groups/new groups/memory.current
}

needs_cgroup() {
    unshare --mount true 2>/dev/null || skip 'no mount namespace can be made here'
    grep -q '^0::' /proc/self/cgroup || skip 'this process is in no cgroup of version 2'
    [ "$(nproc)" -gt 1 ] || skip 'there is only one processor'
}

# shellcheck disable=SC2016 # for the inner shell
confined() { unshare --mount sh -c 'mount --bind groups /sys/fs/cgroup && exec "$@"' sh "$@"; }
