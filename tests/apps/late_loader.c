/* An application that opens libOpenCL with dlopen, builds one program, and then runs its
 * arguments as a command. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))

int main(int argc, char **argv)
{
    const char *source = "kernel void late(void) {}";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || CALL(clGetPlatformIDs)(1, &platform, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    if (CALL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    CALL(clReleaseProgram)(program);
    CALL(clReleaseContext)(context);
    return argc > 1 && execvp(argv[1], argv + 1) ? EXIT_FAILURE : EXIT_SUCCESS;
}
