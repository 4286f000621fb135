/* An application that opens libOpenCL with dlopen, and then runs its arguments as a command.
 *
 * LATE_STEPS holds what it does, as words. The default is "libOpenCL.so.1 build".
 *
 *     platforms   print each platform's name
 *     build       build a program on the first platform
 *     program     only build it
 *     kernel      only make its kernel, and release all
 *     NAME=VALUE  set that variable
 *     last        from here on, use the last platform
 *     close       close the loader that was opened last, and go back to the one before
 *     LIBRARY     open that loader */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))

enum {
    MOST = 8
};

static bool print_platforms(void *library)
{
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    CALL(clGetPlatformIDs)(MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        char name[256] = "";
        CALL(clGetPlatformInfo)(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        puts(name);
    }
    return fflush(stdout) == 0;
}

static cl_context context;
static cl_program program;

static bool build(void *library, bool on_last)
{
    const char *source = "kernel void late(void) {}";
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    cl_device_id device = NULL;
    if (CALL(clGetPlatformIDs)(MOST, platforms, &count) != CL_SUCCESS || count > MOST)
        return false;
    CALL(clGetDeviceIDs)(platforms[on_last ? count - 1 : 0], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    return CALL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS;
}

static bool make_kernel(void *library)
{
    cl_kernel kernel = CALL(clCreateKernel)(program, "late", NULL);
    return CALL(clReleaseKernel)(kernel) == CL_SUCCESS &&
           CALL(clReleaseProgram)(program) == CL_SUCCESS &&
           CALL(clReleaseContext)(context) == CL_SUCCESS;
}

int main(int argc, char **argv)
{
    static char steps[4096];
    void *libraries[MOST + 1] = {NULL};
    size_t open = 0;
    bool on_last = false;
    bool going = true;
    const char *given = getenv("LATE_STEPS");
    snprintf(steps, sizeof steps, "%s", given ? given : "libOpenCL.so.1 build");
    char *rest = steps;
    for (char *step; going && (step = strsep(&rest, " "));) {
        if (strcmp(step, "platforms") == 0)
            going = print_platforms(libraries[open]);
        else if (strcmp(step, "build") == 0)
            going = build(libraries[open], on_last) && make_kernel(libraries[open]);
        else if (strcmp(step, "program") == 0)
            going = build(libraries[open], on_last);
        else if (strcmp(step, "kernel") == 0)
            going = make_kernel(libraries[open]);
        else if (strchr(step, '='))
            going = putenv(step) == 0;
        else if (strcmp(step, "last") == 0)
            on_last = true;
        else if (strcmp(step, "close") == 0)
            going = open > 0 && dlclose(libraries[open--]) == 0;
        else
            going = open < MOST && (libraries[++open] = dlopen(step, RTLD_NOW | RTLD_LOCAL));
    }
    return !going || (argc > 1 && execvp(argv[1], argv + 1)) ? EXIT_FAILURE : EXIT_SUCCESS;
}
