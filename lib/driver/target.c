#include "driver/target.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/record.h"
#include "driver/cpu.h"
#include "driver/identity.h"
#include "driver/query.h"

/* Only ever prepended to, so it needs no lock and survives a fork. */
static _Atomic(struct target *) known_targets;

struct property {
    const char *name;
    cl_uint what;
};

static const struct property device_texts[] = {
    {"device-vendor", CL_DEVICE_VENDOR},   {"device-version", CL_DEVICE_VERSION},
    {"device-profile", CL_DEVICE_PROFILE}, {"language", CL_DEVICE_OPENCL_C_VERSION},
    {"extensions", CL_DEVICE_EXTENSIONS},
};

/* Those that become macros or limits in the compiler. Not the vendor id: PoCL 3 counts devices
 * with it. */
static const struct property device_numbers[] = {
    {"address-bits", CL_DEVICE_ADDRESS_BITS},
    {"little-endian", CL_DEVICE_ENDIAN_LITTLE},
    {"images", CL_DEVICE_IMAGE_SUPPORT},
    {"single-fp", CL_DEVICE_SINGLE_FP_CONFIG},
    {"double-fp", CL_DEVICE_DOUBLE_FP_CONFIG},
    {"max-work-group-size", CL_DEVICE_MAX_WORK_GROUP_SIZE},
    {"local-memory", CL_DEVICE_LOCAL_MEM_SIZE},
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds, sorted, a "variable" field for each that changes the code and, if asked, each that holds
 * options. The latter stay out of the target: they go through the option parser. */
static void write_variables(struct buf *record, const struct vendor *vendor, bool with_options)
{
    struct arena arena = {0};
    VEC(const char *) found = {0};
    for (char **variable = environ; variable && *variable; variable++) {
        const struct span name = span_between(*variable, strchrnul(*variable, '='));
        const bool wanted = span_matches(name, vendor->option_variables)
                                ? with_options
                                : span_matches(name, vendor->code_variables) &&
                                      !span_matches(name, vendor->harmless_variables);
        if (wanted)
            VEC_PUSH(&arena, &found, *variable);
    }
    if (found.count)
        qsort(found.at, found.count, sizeof *found.at, compare_texts);
    VEC_EACH(variable, &found)
        record_add_text(record, "variable", *variable);
    record->failed |= arena.failed;
    arena_free(&arena);
}

static void write_device(struct target *target, const struct platform_facts *facts)
{
    struct buf *fields = &target->fields;
    record_add_text(fields, "platform", facts->name);
    record_add_text(fields, "platform-vendor", facts->vendor);
    record_add_text(fields, "platform-version", facts->version);
    record_add_text(fields, "device", target->device_name);
    record_add_text(fields, "driver", target->driver_version);
    for (size_t i = 0; i < COUNT_OF(device_texts); i++)
        record_add_text(fields, device_texts[i].name,
                        query_device_text(&target->arena, target->root, device_texts[i].what));
    for (size_t i = 0; i < COUNT_OF(device_numbers); i++)
        record_add_number(fields, device_numbers[i].name,
                          query_device_number(target->root, device_numbers[i].what));

    if (facts->device_type & CL_DEVICE_TYPE_CPU) {
        struct buf features = {0};
        cpu_write_features(&features);
        record_add_buf(fields, "cpu", &features);
        buf_free(&features);
    }
}

static cl_int describe(struct target *target, const struct digest_memory *memory)
{
    struct arena *arena = &target->arena;
    cl_platform_id platform = NULL;
    const cl_int status = opencl.clGetDeviceInfo(target->root, CL_DEVICE_PLATFORM,
                                                 sizeof(cl_platform_id), &platform, NULL);
    if (status != CL_SUCCESS || !platform)
        return status == CL_SUCCESS ? CL_INVALID_DEVICE : status;

    const struct platform_facts facts = {
        .name = query_platform_text(arena, platform, CL_PLATFORM_NAME),
        .vendor = query_platform_text(arena, platform, CL_PLATFORM_VENDOR),
        .version = query_platform_text(arena, platform, CL_PLATFORM_VERSION),
        .device_type = query_device_number(target->root, CL_DEVICE_TYPE),
    };
    target->platform = platform;
    target->compiles_for_cpu = (facts.device_type & CL_DEVICE_TYPE_CPU) &&
                               query_device_number(target->root, CL_DEVICE_COMPILER_AVAILABLE);
    target->vendor = vendor_for(&facts);
    target->platform_name = facts.name;
    target->device_name = query_device_text(arena, target->root, CL_DEVICE_NAME);
    target->driver_version = query_device_text(arena, target->root, CL_DRIVER_VERSION);
    write_device(target, &facts);

    struct error error;
    if (!identity_write(&target->fields, platform, target->vendor, memory, &error)) {
        arena->failed |= error.fault == FAULT_MEMORY;
        target->unidentified = arena_copy(arena, span_of(error.text));
    }
    const size_t before = target->fields.size;
    write_variables(&target->fields, target->vendor, false);
    target->has_variables = target->fields.size > before;
    write_variables(&target->environment, target->vendor, true);
    target->digest = digest_of(buf_span(&target->fields));
    return arena->failed || target->fields.failed || target->environment.failed
               ? CL_OUT_OF_HOST_MEMORY
               : CL_SUCCESS;
}

static const struct target *find_known(const struct target *target, cl_device_id root)
{
    while (target && target->root != root)
        target = target->next;
    return target;
}

const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status)
{
    cl_device_id root = query_root_device(device);
    const struct target *known = find_known(atomic_load(&known_targets), root);
    *status = CL_SUCCESS;
    if (known)
        return known;

    struct target *target = calloc(1, sizeof *target);
    if (!target) {
        *status = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    target->root = root;
    *status = describe(target, memory);
    /* Of threads that got here together, one wins, and the others use its answer. */
    target->next = atomic_load(&known_targets);
    while (*status == CL_SUCCESS && !(known = find_known(target->next, root)))
        if (atomic_compare_exchange_weak(&known_targets, &target->next, target))
            return target;

    buf_free(&target->fields);
    buf_free(&target->environment);
    arena_free(&target->arena);
    free(target);
    return known;
}

bool target_is_certain(const struct target *target, struct cause *cause)
{
    if (target->unidentified)
        return because(cause, REASON_UNKNOWN_DRIVER, "the driver cannot be identified: %s",
                       target->unidentified);

    struct buf now = {0};
    write_variables(&now, target->vendor, true);
    bool certain = true;
    if (now.failed)
        certain = because_memory(cause);
    else if (!span_equal(buf_span(&now), buf_span(&target->environment)))
        certain =
            because(cause, REASON_ENVIRONMENT_CHANGED,
                    "the driver's environment variables changed while the application was running");
    buf_free(&now);
    return certain;
}
