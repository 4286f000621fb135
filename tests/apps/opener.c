/* An application that links libclcc and no OpenCL, as one does that must start without it.
 *
 *     opener FILE STEP...
 *
 *     LIBRARY    open it, and make all further calls through it; say so if there is none
 *     hand       give libclcc the function that looks those calls up
 *     hand-less  the same, but the function lacks clLinkProgram
 *     build      build FILE on the first device, launch `k`, and print its value and the outcome
 *     blind      ask libclcc for a build although there is no context, and print its reason */
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#include <clcc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define OPEN(name) LoadLibraryA(name)
#define FIND(library, name) ((void *)GetProcAddress(library, name))
#else
#include <dlfcn.h>
#define OPEN(name) dlopen(name, RTLD_NOW | RTLD_LOCAL)
#define FIND(library, name) dlsym(library, name)
#endif

#define CALL(name) ((__typeof__(&(name)))FIND(library, #name))

static void *look_up(void *library, const char *name)
{
    return FIND(library, name);
}

static void *look_up_less(void *library, const char *name)
{
    return strcmp(name, "clLinkProgram") == 0 ? NULL : FIND(library, name);
}

static cl_int launch(void *library, cl_context context, cl_device_id device, cl_program program)
{
    cl_int value = -1;
    const size_t one = 1;
    cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_kernel kernel = CALL(clCreateKernel)(program, "k", NULL);
    cl_mem buffer = CALL(clCreateBuffer)(context, CL_MEM_WRITE_ONLY, sizeof value, NULL, NULL);
    CALL(clSetKernelArg)(kernel, 0, sizeof(cl_mem), &buffer);
    CALL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    CALL(clReleaseMemObject)(buffer);
    CALL(clReleaseKernel)(kernel);
    CALL(clReleaseCommandQueue)(queue);
    return value;
}

static bool build(void *library, const char *file)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clcc_report *report = NULL;
    CALL(clGetPlatformIDs)(1, &platform, NULL);
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clcc_build_file(NULL, context, 0, NULL, file, NULL, &report, NULL);
    fprintf(stderr, "%s\n", clcc_report_reason(report, NULL));
    if (program) {
        printf("%d %s\n", launch(library, context, device, program),
               clcc_outcome_name(clcc_report_outcome(report, NULL)));
        CALL(clReleaseProgram)(program);
    }
    clcc_report_free(report);
    CALL(clReleaseContext)(context);
    return program != NULL;
}

int main(int argc, char **argv)
{
    void *library = NULL;
    for (int i = 2; i < argc; i++) {
        clcc_report *report = NULL;
        cl_int status = CL_SUCCESS;
        if (strcmp(argv[i], "build") == 0) {
            if (library && !build(library, argv[1]))
                return EXIT_FAILURE;
        } else if (strcmp(argv[i], "blind") == 0) {
            clcc_build_file(NULL, (cl_context)argv, 0, NULL, argv[1], NULL, &report, &status);
        } else if (strncmp(argv[i], "hand", strlen("hand")) == 0) {
            status = clcc_use_opencl(strcmp(argv[i], "hand") == 0 ? look_up : look_up_less, library,
                                     &report);
        } else if (!(library = OPEN(argv[i]))) {
            puts("no OpenCL");
        }
        if (report)
            printf("%d %s\n", status, clcc_report_reason(report, NULL));
        clcc_report_free(report);
    }
    return EXIT_SUCCESS;
}
