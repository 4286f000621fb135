# shellcheck shell=bash
# What the tests that use the program `steps` share.

# shellcheck disable=SC2034 # the scripts read it
SPIRV_DRIVERS='pocl7 rusticl25 intel'

# k.spv writes constant 1, which is 5 unless it is set, and more for the others.
make_module() {
    needs clang-15
    needs llvm-spirv-15
    write module.cl '#define C(T) T __attribute__((overloadable)) __spirv_SpecConstant(int, T);' 'C(int) C(float) C(char)' \
        'kernel void k(global int *o) { o[0] = (uint)__spirv_SpecConstant(1, 5) + (int)__spirv_SpecConstant(2, 0.f) + __spirv_SpecConstant(7, (char)0); }'
    clang-15 -c -cl-std=CL1.2 -target spir64 -emit-llvm -O1 module.cl -o k.bc
    llvm-spirv-15 k.bc -o k.spv
}

# values_are LIST: what the last run's kernels wrote, with commas between.
values_are() {
    decode_values "$1"
    equal "$(sed -n 's/^value //p' "$OUT" | paste -sd,)" "$1"
}
