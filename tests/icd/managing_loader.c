/* A loader without layers that keeps a table for each driver that asks for it, as the Khronos
 * loader does. It opens the drivers in OCL_ICD_FILENAMES, offers the last platform, and has only
 * the calls of late_loader.c. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TAG ((uintptr_t)0x4F50454E434C3331)

struct object {
    const cl_icd_dispatch *own;
    const cl_icd_dispatch *managed;
};

static cl_platform_id platform;

static const cl_icd_dispatch *calls(const void *handle)
{
    const struct object *object = handle;
    return (uintptr_t)object->own->clGetPlatformIDs == TAG ? object->managed : object->own;
}

static void add_driver(const char *name)
{
    static cl_icd_dispatch managed;
    void *library = dlopen(name, RTLD_NOW);
    void *(*find)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    const clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS || calls(platform) == *(void **)platform)
        return;
    void *(*address)(cl_platform_id, const char *) = find("clIcdGetFunctionAddressForPlatformKHR");
    cl_int (*give)(cl_platform_id, void *) = find("clIcdSetPlatformDispatchDataKHR");
#define FILL(call) managed.call = address(platform, #call)
    FILL(clGetDeviceIDs);
    FILL(clCreateContext);
    FILL(clCreateProgramWithSource);
    FILL(clBuildProgram);
    FILL(clCreateKernel);
    FILL(clReleaseKernel);
    FILL(clReleaseProgram);
    FILL(clReleaseContext);
    give(platform, &managed);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    const char *list = getenv("OCL_ICD_FILENAMES");
    char *names = strdup(list && !platform ? list : "");
    for (char *rest = names, *name; (name = strsep(&rest, ":")) && *name;)
        add_driver(name);
    free(names);
    if (num_entries)
        platforms[0] = platform;
    *num_platforms = 1;
    return platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FORWARD(type, call, object, parameters, arguments)                                         \
    type call parameters                                                                           \
    {                                                                                              \
        return calls(object)->call arguments;                                                      \
    }
// clang-format off
FORWARD(cl_int, clGetDeviceIDs, p,
        (cl_platform_id p, cl_device_type t, cl_uint n, cl_device_id *d, cl_uint *c), (p, t, n, d, c))
FORWARD(cl_context, clCreateContext, d[0],
        (const cl_context_properties *p, cl_uint n, const cl_device_id *d,
         void(CL_CALLBACK *f)(const char *, const void *, size_t, void *), void *u, cl_int *s),
        (p, n, d, f, u, s))
FORWARD(cl_program, clCreateProgramWithSource, c,
        (cl_context c, cl_uint n, const char **t, const size_t *l, cl_int *s), (c, n, t, l, s))
FORWARD(cl_int, clBuildProgram, p,
        (cl_program p, cl_uint n, const cl_device_id *d, const char *o,
         void(CL_CALLBACK *f)(cl_program, void *), void *u), (p, n, d, o, f, u))
FORWARD(cl_kernel, clCreateKernel, p, (cl_program p, const char *n, cl_int *s), (p, n, s))
FORWARD(cl_int, clReleaseKernel, k, (cl_kernel k), (k))
FORWARD(cl_int, clReleaseProgram, p, (cl_program p), (p))
FORWARD(cl_int, clReleaseContext, c, (cl_context c), (c))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
