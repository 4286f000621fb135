/* A driver that passes for NVIDIA's, and its libcuda, in one library. A real driver, which
 * NVIDIA_TEST_DRIVER names, does the computing. Its binary stands for PTX, and a cubin is that
 * behind a header.
 *
 *     NVIDIA_TEST_LOG=FILE    append a line per call: "context", "compile", "load ptx",
 *                             "load cubin", "link REGISTERS LEVEL"
 *     NVIDIA_TEST_CAPABILITY  the GPU's compute capability; by default 86
 *     NVIDIA_TEST_CACHE=1     a load of PTX leaves a cubin in CUDA_CACHE_PATH, once for each PTX
 *     NVIDIA_TEST_FREE_MIB    the GPU's free memory, as the management library tells it
 *     NVIDIA_TEST_FAULT=      exclusive: the GPU is in that mode
 *                             link, memory, crash, hang: so the linker ends
 *                             refuse: no cubin loads
 *                             differ: a cubin's kernels have another work-group size
 *                             slow: a compile takes a second more */
#ifndef TESTS_IMPOSTOR_H
#define TESTS_IMPOSTOR_H

#include <stdbool.h>

#define CUBIN_HEADER "\177ELF-test"
#define GPU_UUID "0123456789abcdef"

void impostor_note(const char *line);
bool impostor_has_fault(const char *name);

#endif
