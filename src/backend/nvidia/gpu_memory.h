/* How many contexts the tool may open on a GPU. NVIDIA's management library tells its free memory
 * without opening one. */
#ifndef CLCC_BACKEND_NVIDIA_GPU_MEMORY_H
#define CLCC_BACKEND_NVIDIA_GPU_MEMORY_H

#include "opencl/calls.h"

/* As many as fit into a quarter of the free memory, which may be none. Without a device, this is
 * for the fullest GPU. */
size_t gpu_count_contexts(cl_device_id device);

#endif
