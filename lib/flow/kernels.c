#include "flow/kernels.h"

#include "base/map.h"
#include "base/record.h"

struct describer {
    const struct built_program *built;
    struct arena arena;
    cl_program reloaded; /* the binary, loaded to get at argument names */
    bool reload_tried;
};

static bool tells_arguments(cl_kernel kernel)
{
    cl_kernel_arg_address_qualifier address = 0;
    return kernel && opencl.clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                               sizeof address, &address, NULL) == CL_SUCCESS;
}

static void release_kernel(cl_kernel kernel)
{
    if (kernel)
        opencl.clReleaseKernel(kernel);
}

static void write_arguments(struct buf *record, struct arena *arena, cl_kernel kernel,
                            cl_uint count)
{
    struct buf argument = {0};
    for (cl_uint i = 0; i < count; i++) {
        cl_kernel_arg_address_qualifier address = 0;
        cl_kernel_arg_access_qualifier access = 0;
        cl_kernel_arg_type_qualifier qualifiers = 0;
        opencl.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address,
                                  &address, NULL);
        opencl.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                                  NULL);
        opencl.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                                  &qualifiers, NULL);
        record_add_text(&argument, "name",
                        query_argument_text(arena, kernel, i, CL_KERNEL_ARG_NAME));
        record_add_text(&argument, "type",
                        query_argument_text(arena, kernel, i, CL_KERNEL_ARG_TYPE_NAME));
        record_add_number(&argument, "address", address);
        record_add_number(&argument, "access", access);
        record_add_number(&argument, "qualifiers", qualifiers);
        record_add_buf(record, "argument", &argument);
    }
    buf_free(&argument);
}

static cl_kernel reloaded_kernel(struct describer *describer, const char *name)
{
    const struct built_program *built = describer->built;
    cl_device_id device = built->device;
    cl_int status = CL_SUCCESS;
    if (built->may_reload && !describer->reload_tried && built->vendor->binary.has_arguments &&
        built->binary.size)
        describer->reloaded =
            program_load(built->context, &built->vendor->binary.load, ONE_DEVICE(device),
                         &built->binary, "-cl-kernel-arg-info", &status);
    describer->reload_tried = true;
    return describer->reloaded ? opencl.clCreateKernel(describer->reloaded, name, &status) : NULL;
}

static void describe_arguments(struct describer *describer, struct buf *record, cl_kernel kernel,
                               const char *name)
{
    cl_uint count = 0;
    opencl.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    record_add_number(record, "arguments", count);
    if (count == 0)
        return;
    const bool told = tells_arguments(kernel);
    record_add_number(record, "argument-info", told);
    cl_kernel reloaded = told ? NULL : reloaded_kernel(describer, name);
    if (told || tells_arguments(reloaded))
        write_arguments(record, &describer->arena, told ? kernel : reloaded, count);
    release_kernel(reloaded);
}

static void describe_work_group(struct buf *record, cl_kernel kernel,
                                const struct built_program *built)
{
    cl_device_id device = built->device;
    /* PoCL 7.1 works out the local memory for the first device, and gives 0 for the others. */
    cl_device_id knows_local =
        built->vendor->dialect.one_build_state ? built->first_device : device;
    size_t size[3] = {0};
    cl_ulong bytes = 0;
    if (opencl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof size[0],
                                        size, NULL) == CL_SUCCESS)
        record_add_number(record, "work-group-size", size[0]);
    if (opencl.clGetKernelWorkGroupInfo(kernel, device,
                                        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                        sizeof size[0], size, NULL) == CL_SUCCESS)
        record_add_number(record, "size-multiple", size[0]);
    if (opencl.clGetKernelWorkGroupInfo(kernel, knows_local, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                        &bytes, NULL) == CL_SUCCESS)
        record_add_number(record, "local-memory", bytes);
    if (opencl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes,
                                        &bytes, NULL) == CL_SUCCESS)
        record_add_number(record, "private-memory", bytes);
    if (opencl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof size, size, NULL) == CL_SUCCESS &&
        size[0]) {
        struct buf text = {0};
        buf_printf(&text, "%zu,%zu,%zu", size[0], size[1], size[2]);
        record_add_buf(record, "required-size", &text);
        buf_free(&text);
    }
}

static void describe(struct describer *describer, struct buf *record, cl_kernel kernel,
                     const char *name)
{
    const struct built_program *built = describer->built;
    record_add_text(record, "name", name);
    if (!built->vendor->dialect.garbles_attributes)
        record_add_text(record, "attributes",
                        query_kernel_text(&describer->arena, kernel, CL_KERNEL_ATTRIBUTES));
    describe_arguments(describer, record, kernel, name);
    describe_work_group(record, kernel, built);
    if (built->vendor->binary.variants)
        built->vendor->binary.variants->describe(record, built->binary);
}

void kernels_describe(struct buf *record, const struct built_program *built)
{
    struct describer describer = {.built = built};
    struct buf description = {0};
    struct map described = {0};
    size_t count = 1;
    /* NVIDIA's driver crashes when it is asked for the names of no kernels. */
    opencl.clGetProgramInfo(built->program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (count == 0)
        return;
    /* One by one: Oclgrind's clCreateKernelsInProgram hands out those that it failed to make. */
    struct span names =
        span_of(query_program_text(&describer.arena, built->program, CL_PROGRAM_KERNEL_NAMES));
    for (struct span piece; span_split(&names, ';', &piece);) {
        const char *name = arena_copy(&describer.arena, span_trim(piece));
        cl_int status = CL_SUCCESS;
        /* Rusticl 22.3 lists a kernel once for each time that its program was built. */
        if (!*name || map_get(&described, span_of(name)))
            continue;
        map_put(&described, &describer.arena, span_of(name), &described);
        cl_kernel kernel =
            built->names_only ? NULL : opencl.clCreateKernel(built->program, name, &status);
        if (kernel)
            describe(&describer, &description, kernel, name);
        else if (built->names_only)
            record_add_text(&description, "name", name);
        else
            continue;
        record_add_buf(record, "kernel", &description);
        release_kernel(kernel);
    }
    record->failed |= describer.arena.failed;
    program_release(describer.reloaded);
    buf_free(&description);
    arena_free(&describer.arena);
}

bool kernels_tell_arguments(cl_program program, struct span record)
{
    struct cursor cursor = {.rest = record};
    for (struct span description; record_next_named(&cursor, "kernel", &description);) {
        if (record_number(description, "arguments") == 0)
            continue;
        cl_int status = CL_SUCCESS;
        cl_kernel kernel =
            opencl.clCreateKernel(program, record_text(description, "name"), &status);
        const bool told = tells_arguments(kernel);
        release_kernel(kernel);
        return told;
    }
    return true;
}
