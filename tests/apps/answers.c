#include "answers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine_code.h"

enum {
    ROOM = 1 << 16
};

struct answer {
    cl_int status;
    size_t size;
    cl_int cramped; /* the status when there is one byte too little room */
    union {
        char text[ROOM];
        cl_ulong number;
        cl_program program;
        size_t sizes[MAX_DEVICES];
    };
};

/* The arguments are a clGet*Info call's, up to the name of the property. */
#define ASK(answer, function, ...)                                                                 \
    do {                                                                                           \
        memset(answer, 0, sizeof *(answer));                                                       \
        (answer)->status = function(__VA_ARGS__, 0, NULL, &(answer)->size);                        \
        if ((answer)->status == CL_SUCCESS && (answer)->size > 1)                                  \
            (answer)->cramped = function(__VA_ARGS__, (answer)->size - 1, (answer)->text, NULL);   \
        if ((answer)->status == CL_SUCCESS)                                                        \
            (answer)->status = function(__VA_ARGS__, ROOM - 1, (answer)->text, NULL);              \
    } while (0)

static struct answer last;

static bool begin(const char *name)
{
    printf(" %s=", name);
    if (last.status != CL_SUCCESS)
        printf("error%d", last.status);
    else
        printf("(%zu,%d)", last.size, last.cramped);
    return last.status == CL_SUCCESS;
}

static void print_number(const char *name)
{
    if (begin(name))
        printf("%llu", (unsigned long long)last.number);
}

static void print_text(const char *name)
{
    if (begin(name))
        printf("'%s'", last.text);
}

bool device_is(const struct machine *machine, const char *name)
{
    ASK(&last, clGetDeviceInfo, machine->devices[0], CL_DEVICE_NAME);
    return strstr(last.text, name) != NULL;
}

/* Mesa 26 builds in a thread that lets go of the program some time after the call has returned, so
 * two bare runs give different counts. */
static bool counts_references_late(const struct machine *machine)
{
    ASK(&last, clGetDeviceInfo, machine->devices[0], CL_DRIVER_VERSION);
    return strtol(last.text, NULL, 10) >= 26 && device_is(machine, "llvmpipe");
}

bool refuses_rebuild_under_kernels(const struct machine *machine)
{
    return !device_is(machine, "Oclgrind") && !device_is(machine, "gfx");
}

/* Binaries differ from build to build, so this shows which there are, and that they load. */
static void print_binaries(const struct machine *machine, cl_program program)
{
    ASK(&last, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    if (!begin("binaries"))
        return;
    const size_t count = last.size / sizeof(size_t);
    unsigned char *bytes[MAX_DEVICES] = {0};
    for (size_t i = 0; i < count; i++)
        bytes[i] = malloc(last.sizes[i] + 1);
    printf("%d",
           clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *bytes, bytes, NULL));
    for (size_t i = 0; i < count; i++) {
        bool loads = false;
        for (cl_uint j = 0; last.sizes[i] && !loads && j < machine->count; j++) {
            cl_program again =
                clCreateProgramWithBinary(machine->context, 1, &machine->devices[j], &last.sizes[i],
                                          (const unsigned char **)&bytes[i], NULL, NULL);
            loads = again && clReleaseProgram(again) == CL_SUCCESS;
        }
        printf(",%s", loads ? "loads" : "none");
        free(bytes[i]);
    }
}

void print_program(const struct machine *machine, cl_program program, unsigned answers)
{
    bool built = false;
    if (!counts_references_late(machine)) {
        ASK(&last, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
        print_number("references");
        ASK(&last, clGetContextInfo, machine->context, CL_CONTEXT_REFERENCE_COUNT);
        print_number("context");
    }
    ASK(&last, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    print_number("devices");
    ASK(&last, clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    begin("source");
    ASK(&last, clGetProgramInfo, program, 0x7fff);
    begin("nonsense");

    for (cl_uint i = 0; i < machine->count; i++) {
        cl_device_id device = machine->devices[i];
        ASK(&last, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
        print_number("status");
        built |= last.status == CL_SUCCESS && last.number == CL_BUILD_SUCCESS;
        /* Oclgrind leaves the type of a new program to chance. */
        if ((cl_build_status)last.number != CL_BUILD_NONE) {
            ASK(&last, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
            print_number("type");
        }
        ASK(&last, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
        print_text("options");
        if (!(answers & WITH_LOG))
            continue;
        /* Logs name temporary files. */
        ASK(&last, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
        printf(" log=%d,%s,%s,%s", last.status, *last.text ? "text" : "empty",
               strstr(last.text, "mind this") ? "warns" : "",
               strstr(last.text, "__CLCC") ? "salt" : "");
    }
    /* Not every driver survives these before a build. */
    if (built && (answers & WITH_KERNEL_LIST)) {
        ASK(&last, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
        print_number("kernels");
        ASK(&last, clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
        print_text("names");
    }
    if (built)
        print_binaries(machine, program);
    putchar('\n');
}

void print_kernel(const struct machine *machine, cl_kernel kernel, cl_program program)
{
    ASK(&last, clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    print_text("name");
    ASK(&last, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    if (begin("program"))
        printf("%s", last.program == program ? "its own" : "another");
    ASK(&last, clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    print_number("references");
    /* Oclgrind's are garbage. */
    if (!device_is(machine, "Oclgrind")) {
        ASK(&last, clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
        print_text("attributes");
    }
    cl_ulong local = 0;
    for (cl_uint i = 0; i < machine->count; i++) {
        ASK(&last, clGetKernelWorkGroupInfo, kernel, machine->devices[i],
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        print_number("required");
        ASK(&last, clGetKernelWorkGroupInfo, kernel, machine->devices[i],
            CL_KERNEL_WORK_GROUP_SIZE);
        print_number("size");
        ASK(&last, clGetKernelWorkGroupInfo, kernel, machine->devices[i],
            CL_KERNEL_PRIVATE_MEM_SIZE);
        print_number("private");
        ASK(&last, clGetKernelWorkGroupInfo, kernel, machine->devices[i], CL_KERNEL_LOCAL_MEM_SIZE);
        local = last.number > local ? last.number : local;
    }
    /* PoCL 7.1 knows it for one device only, the first that it built for. */
    printf(" local=%llu", (unsigned long long)local);

    ASK(&last, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    const cl_uint count = (cl_uint)last.number;
    for (cl_uint i = 0; i <= count; i++) {
        ASK(&last, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME);
        print_text("argument");
        ASK(&last, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME);
        print_text("type");
        for (cl_uint what = CL_KERNEL_ARG_ADDRESS_QUALIFIER; what <= CL_KERNEL_ARG_TYPE_QUALIFIER;
             what++) {
            ASK(&last, clGetKernelArgInfo, kernel, i,
                what == CL_KERNEL_ARG_TYPE_NAME ? 0x7fff : what);
            print_number("qualifier");
        }
    }
    putchar('\n');
}

static cl_uint references_to(cl_context context, cl_kernel kernel)
{
    cl_uint count[2] = {0};
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count[0], &count[0], NULL);
    clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof count[1], &count[1], NULL);
    return count[0] + count[1];
}

/* Drivers let go of a finished command's objects in their own time, and some never do. */
static void await_references(cl_context context, cl_kernel kernel, cl_uint before)
{
    static int patience_ms = 1000;
    int waited = 0;
    for (; waited < patience_ms && references_to(context, kernel) > before; waited++)
        usleep(1000);
    if (waited == patience_ms)
        patience_ms = 0;
    usleep(20000);
}

cl_int value_of(const struct machine *machine, cl_uint device, cl_kernel kernel)
{
    const cl_uint references = references_to(machine->context, kernel);
    const size_t one = 1;
    cl_int value = 0;
    cl_mem buffer = buffer_argument(machine->context, kernel, 0, sizeof value, &value);
    cl_int status =
        clEnqueueNDRangeKernel(machine->queues[device], kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(machine->queues[device], buffer, CL_TRUE, 0, sizeof value,
                                     &value, 0, NULL, NULL);
    clFinish(machine->queues[device]);
    clReleaseMemObject(buffer);
    await_references(machine->context, kernel, references);
    return status == CL_SUCCESS ? value : status;
}

void print_value(const struct machine *machine, cl_uint device, cl_kernel kernel)
{
    if (kernels_execute())
        printf("%d", value_of(machine, device, kernel));
    else
        print_machine_code(kernel, machine->devices[device]);
}

void *extension_address(const struct machine *machine, const char *name)
{
    cl_platform_id platform = NULL;
    CHECK(clGetDeviceInfo(machine->devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                          &platform, NULL));
    return clGetExtensionFunctionAddressForPlatform(platform, name);
}
