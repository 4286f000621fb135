/* Stands for a loader with layers, which Wine's OpenCL.dll is not. It builds a source through the
 * layer, and prints the value that the kernel `k(global int *)` writes. usage: windows_loader
 * LAYER.dll FILE */
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "../apps/whole_file.h"
#include "opencl/calls.h"

typedef void(any_function)(void);
typedef cl_int(CL_API_CALL *init_layer)(cl_uint entries, const cl_icd_dispatch *target,
                                        cl_uint *entries_ret, const cl_icd_dispatch **table_ret);

int main(int argc, char **argv)
{
    static cl_icd_dispatch below;
#define FROM_LOADER(name) below.name = name;
    OPENCL_CALLS(FROM_LOADER)
    FROM_LOADER(clEnqueueNDRangeKernel)
    FROM_LOADER(clRetainKernel)
    FROM_LOADER(clGetCommandQueueInfo)

    CHECK(argc != 3);
    HMODULE library = LoadLibraryA(argv[1]);
    const init_layer init = (init_layer)(any_function *)GetProcAddress(library, "clInitLayer");
    const cl_icd_dispatch *layer = NULL;
    cl_uint entries = 0;
    if (!init || init(sizeof below / sizeof(void *), &below, &entries, &layer) != CL_SUCCESS)
        return EXIT_FAILURE;
    /* The layer must outlive this. */
    FreeLibrary(library);

    const struct machine machine = open_machine(1);
    size_t size = 0;
    cl_int status = CL_SUCCESS;
    cl_int value = 0;
    const char *source = read_whole(argv[2], &size);
    cl_program program =
        layer->clCreateProgramWithSource(machine.context, 1, &source, &size, &status);
    CHECK(status);
    CHECK(layer->clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = layer->clCreateKernel(program, "k", &status);
    CHECK(status);
    cl_mem buffer = buffer_argument(machine.context, kernel, 0, sizeof value, &value);
    launch(machine.queues[0], kernel, 1, 1, buffer, sizeof value, &value);
    printf("%d", value);
    CHECK(layer->clReleaseKernel(kernel) || layer->clReleaseProgram(program));
    close_machine(&machine);
    return EXIT_SUCCESS;
}
