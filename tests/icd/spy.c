/* An ICD layer over a real driver. It records what reaches the driver, and does on demand what
 * real drivers will not.
 *
 *     SPY_LOG=FILE            append a line per call: "compile DEVICES OPTIONS" for a source build,
 *                             "create-binary [ELF]", "load OPTIONS" for a binary build, "take",
 *                             "kernel NAME"
 *     SPY_DRIVER_VERSION=V    answer CL_DRIVER_VERSION with V
 *     SPY_REFUSE=create|build refuse every binary at that step
 *     SPY_NEWER_POCL=1        PoCL's binaries bear a version of their format that nobody knows
 *     SPY_DURING_BUILD=CMD    run a shell command after a source build, before it returns
 *
 * A source that holds SPY_ABORT or SPY_HANG does that in its build, and one that holds
 * SPY_NO_BINARY reports binaries of size 0. */
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch table;
static const cl_icd_dispatch *next;

static void note(const char *what, const char *detail)
{
    const char *path = getenv("SPY_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "%s %s\n", what, detail ? detail : "");
    fclose(log);
}

static bool refuses(const char *step)
{
    const char *value = getenv("SPY_REFUSE");
    return value && strcmp(value, step) == 0;
}

/* With "", whether the program has a source at all. */
static bool source_holds(cl_program program, const char *mark)
{
    size_t size = 0;
    next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = size > 1 ? calloc(1, size + 1) : NULL;
    const bool found =
        source &&
        next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS &&
        strstr(source, mark);
    free(source);
    return found;
}

static cl_int answer(const void *value, size_t size, size_t room, void *into, size_t *size_ret)
{
    if (into && room < size)
        return CL_INVALID_VALUE;
    if (into)
        memcpy(into, value, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}

/* Turns the version into an unknown one, and back. */
static void disguise(const unsigned char *binary)
{
    if (getenv("SPY_NEWER_POCL"))
        ((unsigned char *)binary)[16] ^= 0x40;
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info what, size_t room,
                                          void *into, size_t *size_ret)
{
    const char *version = getenv("SPY_DRIVER_VERSION");
    if (what == CL_DRIVER_VERSION && version)
        return answer(version, strlen(version) + 1, room, into, size_ret);
    return next->clGetDeviceInfo(device, what, room, into, size_ret);
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *status)
{
    note("create-binary", sizes[0] > 4 && memcmp(binaries[0], "\177ELF", 4) == 0 ? "ELF " : NULL);
    if (!refuses("create")) {
        disguise(binaries[0]);
        cl_program program = next->clCreateProgramWithBinary(context, count, devices, sizes,
                                                             binaries, statuses, status);
        disguise(binaries[0]);
        return program;
    }
    if (status)
        *status = CL_INVALID_BINARY;
    return NULL;
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data)
{
    if (!source_holds(program, "")) {
        note("load", options);
        return refuses("build")
                   ? CL_BUILD_PROGRAM_FAILURE
                   : next->clBuildProgram(program, count, devices, options, notify, data);
    }

    char what[32];
    snprintf(what, sizeof what, "compile %u", count);
    note(what, options);
    if (source_holds(program, "SPY_ABORT")) {
        fputs("spy: the compiler's last words\n", stderr);
        abort();
    }
    while (source_holds(program, "SPY_HANG"))
        pause();
    const cl_int status = next->clBuildProgram(program, count, devices, options, notify, data);
    const char *command = getenv("SPY_DURING_BUILD");
    if (command && system(command) != 0) // NOLINT(cert-env33-c): the test's own command
        abort();
    return status;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *status)
{
    char what[128];
    snprintf(what, sizeof what, "kernel %s", name ? name : "");
    note(what, NULL);
    return next->clCreateKernel(program, name, status);
}

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info what, size_t room,
                                           void *into, size_t *size_ret)
{
    const cl_int status = next->clGetProgramInfo(program, what, room, into, size_ret);
    if (what == CL_PROGRAM_BINARIES && into && status == CL_SUCCESS)
        disguise(*(unsigned char **)into);
    if (what == CL_PROGRAM_BINARY_SIZES && into) {
        note("take", NULL);
        if (source_holds(program, "SPY_NO_BINARY"))
            memset(into, 0, room);
    }
    return status;
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                               void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                            const cl_icd_dispatch *target_dispatch,
                                            cl_uint *num_entries_ret,
                                            const cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint own_entries = sizeof table / sizeof(void *);
    next = target_dispatch;
    table.clGetDeviceInfo = get_device_info;
    table.clCreateProgramWithBinary = create_with_binary;
    table.clBuildProgram = build;
    table.clCreateKernel = create_kernel;
    table.clGetProgramInfo = get_program_info;
    *num_entries_ret = num_entries < own_entries ? num_entries : own_entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
