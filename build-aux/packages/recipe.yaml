# clcc for conda, as rattler-build takes it. `make dist-conda` builds it from the tarball.
context:
  version: ${{ env.get("CLCC_VERSION") }}

package:
  name: clcc
  version: ${{ version }}

source:
  path: clcc-${{ version }}.tar.gz

build:
  number: 0
  skip: not linux
  script:
    - ./configure --prefix="$PREFIX" --sysconfdir="$PREFIX/etc" CXX=no
    - make -j"$CPU_COUNT" install
    - rm "$PREFIX"/lib/libclcc*.la

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
    - pkg-config
  host:
    - jansson
    - libcurl
    - libsodium
    - ocl-icd
    - opencl-headers
    - xxhash
    - yaml
    - zlib
  run_exports:
    - clcc >=${{ version }}

tests:
  - script:
      - test "$(clcc --version)" = "clcc $PKG_VERSION"
      - clcc run true
      - echo 'kernel void k(void) {}' >k.cl
      - clcc build --source-only -o k.pack k.cl

about:
  summary: An offline compiler and binary cache for OpenCL kernels
  description: |
    clcc is to OpenCL what ccache is to C. `clcc run -- python app.py` caches the builds of any
    application, and `clcc check` builds kernels for GPUs that the machine does not have.
