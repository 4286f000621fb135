# conda-forge's compiler, and the oldest of its glibcs that has all that clcc calls.
c_compiler: [gcc]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
