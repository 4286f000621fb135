# shellcheck shell=bash
# What the tests of `clcc env` and of the recipes for switching clcc on share.

# ./app builds k.cl, and knows nothing of clcc.
make_app() {
    kernel k.cl 42
    write app '#!/bin/sh' "exec $BUILD_DIR/tests/probe --bare $PWD/k.cl"
    chmod +x app
}

# misses_then_hits COMMAND...: it runs ./app.
misses_then_hits() {
    prints '42 bare' "$@"
    reached compile 1
    prints '42 bare' "$@"
    reached compile 0
    reached load 1
}

# move_clcc_to FOLDER: puts a copy of the tool and the layer there, and first into PATH.
move_clcc_to() {
    mkdir -p "$1/.libs"
    cp "$BUILD_DIR/clcc" "$1"
    cp "$BUILD_DIR/.libs/libclcc-layer.so" "$1/.libs"
    PATH=$PWD/$1:$PATH
    LAYER=$PWD/$1/.libs/libclcc-layer.so
}

# shellcheck disable=SC2016,SC2034 # it must stay text
AWKWARD_NAME='it'\''s a "b" $c `d` \e (f) * #;é'

# keeps_the_lists COMMAND...: it reads the lines of `clcc env` twice, and then runs `env`.
keeps_the_lists() {
    exits 0 env -u OPENCL_LAYERS OCL_ICD_FILENAMES= "$@"
    equal "$(grep -cxF -e "OPENCL_LAYERS=$LAYER" -e "OCL_ICD_FILENAMES=$LAYER" -e PYOPENCL_NO_CACHE=1 "$OUT")" 3
    exits 0 env OPENCL_LAYERS='a b.so:c.so' OCL_ICD_FILENAMES=d.so: PYOPENCL_NO_CACHE=0 "$@"
    equal "$(grep -cxF -e "OPENCL_LAYERS=a b.so:c.so:$LAYER" -e "CLCC_RUN_LAYERS=a b.so:c.so:$LAYER" \
        -e "OCL_ICD_FILENAMES=d.so:$LAYER" -e "CLCC_RUN_DRIVERS=d.so:$LAYER" -e PYOPENCL_NO_CACHE=0 "$OUT")" 5
}
