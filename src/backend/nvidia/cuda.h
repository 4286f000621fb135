/* NVIDIA's libcuda, which comes with the driver. It is loaded at the first call, so clcc needs no
 * CUDA to be built or to run. */
#ifndef CLCC_BACKEND_NVIDIA_CUDA_H
#define CLCC_BACKEND_NVIDIA_CUDA_H

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "opencl/calls.h"

/* Whether the GPU admits only one process at a time, or none at all. Asking does not occupy it. */
bool cuda_is_exclusive(cl_device_id device);

/* A value of -1 leaves the choice to the assembler. */
struct cuda_options {
    int32_t max_registers;
    int32_t optimization;
};

/* Assembles and links PTX for the GPU. The fault is FAULT_SYSTEM where another try may succeed. */
bool cuda_link(cl_device_id device, struct span ptx, struct cuda_options options, struct buf *cubin,
               struct error *error);

#endif
