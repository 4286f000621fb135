/* A user's program, for the installed tree. It is C99 and C++98 at once, has functions named like
 * libclcc's internal ones, and tries the calls' bad arguments before it builds k.cl. */
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#include <clcc.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return fail(#condition);                                                               \
    } while (0)

int fail(const char *what);
int fail(const char *what)
{
    printf("not true: %s\n", what);
    return 1;
}

static int try_bad_arguments(cl_context context, cl_device_id device)
{
    const char *const no_text = NULL;
    cl_device_id no_device = NULL;
    clcc_report *report = NULL;
    cl_int error = CL_SUCCESS;
    EXPECT(!clcc_build_file(NULL, NULL, 0, NULL, "k.cl", NULL, NULL, &error) &&
           error == CL_INVALID_CONTEXT);
    EXPECT(!clcc_build_file(NULL, context, 1, NULL, "k.cl", NULL, NULL, &error) &&
           error == CL_INVALID_VALUE);
    EXPECT(!clcc_build_file(NULL, context, 0, &device, "k.cl", NULL, NULL, &error) &&
           error == CL_INVALID_VALUE);
    EXPECT(!clcc_build_file(NULL, context, 1, &no_device, "k.cl", NULL, NULL, &error) &&
           error == CL_INVALID_DEVICE);
    EXPECT(!clcc_build_file(NULL, context, 0, NULL, NULL, NULL, NULL, NULL));
    EXPECT(!clcc_build_source(NULL, context, 0, NULL, 0, NULL, NULL, NULL, NULL, &error) &&
           error == CL_INVALID_VALUE);
    EXPECT(!clcc_build_source(NULL, context, 0, NULL, 1, &no_text, NULL, NULL, &report, &error));
    EXPECT(error == CL_INVALID_VALUE && clcc_report_outcome(report, NULL) == CLCC_FAILED);
    EXPECT(strstr(clcc_report_log(report, NULL), "string 0 is NULL") &&
           !*clcc_report_key(report, device));
    clcc_report_free(report);
    EXPECT(!*clcc_report_log(NULL, NULL) && !*clcc_report_reason(NULL, device));
    EXPECT(!clcc_cache_open(NULL, 1U << 20, &error) && error == CL_INVALID_VALUE);
    return 0;
}

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clcc_report *report = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    EXPECT(context && try_bad_arguments(context, device) == 0);

    /* The report outlives its cache. */
    clcc_cache *cache = clcc_cache_open(NULL, 0, NULL);
    cl_program program = clcc_build_file(cache, context, 1, &device, "k.cl", NULL, &report, NULL);
    clcc_cache_close(cache);
    EXPECT(program && clcc_report_compile_seconds(report, device) > 0);
    puts(clcc_outcome_name(clcc_report_outcome(report, device)));
    clcc_report_free(report);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
