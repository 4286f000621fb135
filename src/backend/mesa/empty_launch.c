#include "backend/mesa/empty_launch.h"

#include <stdlib.h>

#include "base/record.h"

enum {
    LATEST_KNOWN_MESA = 25,
    LARGEST_ARGUMENT = 32 * 1024
};

/* Rusticl skips a launch of size zero before llvmpipe sees it. But llvmpipe counts the work-groups
 * in 32 bits, after it has compiled the kernel, and these come to 2^32. */
static const size_t groups[3] = {2048, 2048, 1024};

bool empty_launch_is_safe(const char *driver_version)
{
    return strtol(driver_version, NULL, 10) <= LATEST_KNOWN_MESA;
}

/* No query tells an argument's size, but only the right one is accepted. Zeros are a null pointer
 * for a buffer, and are refused for an image or a sampler. */
static bool set_argument(cl_kernel kernel, cl_uint index)
{
    static const char zeros[LARGEST_ARGUMENT];
    cl_kernel_arg_address_qualifier address = 0;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address, &address,
                       NULL);
    if (address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return clSetKernelArg(kernel, index, 1, NULL) == CL_SUCCESS;
    cl_int status = CL_INVALID_ARG_SIZE;
    for (size_t size = 1; status == CL_INVALID_ARG_SIZE && size <= sizeof zeros; size++)
        status = clSetKernelArg(kernel, index, size, zeros);
    return status == CL_SUCCESS;
}

/* Reads "X,Y,Z". */
static void read_sizes(const char *text, size_t sizes[3])
{
    for (size_t i = 0; i < 3 && is_digit(*text); i++) {
        char *end = NULL;
        sizes[i] = strtoul(text, &end, 10);
        text = end + strspn(end, ", ");
    }
}

bool empty_launch(cl_command_queue queue, cl_program program, struct span description,
                  bool with_offset)
{
    static const char hint_start[] = "work_group_size_hint(";
    const char *hint = strstr(record_text(description, "attributes"), hint_start);
    size_t local[3] = {1, 1, 1};
    size_t global[3];
    if (hint && !with_offset)
        read_sizes(hint + strlen(hint_start), local);
    read_sizes(record_text(description, "required-size"), local);
    for (size_t i = 0; i < 3; i++)
        global[i] = groups[i] * local[i];

    cl_uint count = 0;
    cl_kernel kernel = clCreateKernel(program, record_text(description, "name"), NULL);
    bool done = kernel && clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL) ==
                              CL_SUCCESS;
    for (cl_uint i = 0; done && i < count; i++)
        done = set_argument(kernel, i);
    done = done &&
           clEnqueueNDRangeKernel(queue, kernel, 3, (const size_t[3]){with_offset}, global, local,
                                  0, NULL, NULL) == CL_SUCCESS &&
           clFinish(queue) == CL_SUCCESS;
    if (kernel)
        clReleaseKernel(kernel);
    return done;
}
