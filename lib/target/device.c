#include "target/device.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/record.h"
#include "os/cpu.h"
#include "target/identity.h"
#include "vendor/registry.h"

/* A loader can unload a driver, and another device can then get the same handle. So a device is
 * known by its answers too. */
struct known_device {
    cl_device_id root;
    struct digest answers;
    struct target target;
    struct arena arena;
    struct known_device *next;
};

/* Items are only ever added at the front, so the list needs no lock and survives a fork. */
static _Atomic(struct known_device *) known_devices;

/* As the drivers started: for each vendor, a record of its variables under its name. */
static struct buf first_variables;

void targets_note_variables(void)
{
    struct buf variables = {0};
    if (first_variables.size)
        return;
    for (size_t i = 0; vendor_at(i); i++) {
        target_write_variables(&variables, vendor_at(i), true);
        record_add_buf(&first_variables, vendor_at(i)->name, &variables);
    }
    buf_free(&variables);
}

struct property {
    const char *name;
    cl_uint what;
};

static const struct property device_texts[] = {
    {"device", CL_DEVICE_NAME},
    {"driver", CL_DRIVER_VERSION},
    {"device-vendor", CL_DEVICE_VENDOR},
    {"device-version", CL_DEVICE_VERSION},
    {"device-profile", CL_DEVICE_PROFILE},
    {"language", CL_DEVICE_OPENCL_C_VERSION},
    {"extensions", CL_DEVICE_EXTENSIONS},
};

/* These become macros or limits in the compiler. The vendor id is left out, because PoCL 3 uses it
 * to number its devices. */
static const struct property device_numbers[] = {
    {"address-bits", CL_DEVICE_ADDRESS_BITS},
    {"little-endian", CL_DEVICE_ENDIAN_LITTLE},
    {"images", CL_DEVICE_IMAGE_SUPPORT},
    {"single-fp", CL_DEVICE_SINGLE_FP_CONFIG},
    {"double-fp", CL_DEVICE_DOUBLE_FP_CONFIG},
    {"max-work-group-size", CL_DEVICE_MAX_WORK_GROUP_SIZE},
    {"local-memory", CL_DEVICE_LOCAL_MEM_SIZE},
};

/* What a device and its platform answer. Start from a zeroed one. */
struct answers {
    struct arena arena;
    struct buf record;
    cl_platform_id platform;
    const struct vendor *vendor;
    bool is_cpu;
    bool has_hardware; /* if not, `error` says why */
    struct error error;
};

static void write_device(struct buf *fields, struct arena *arena, cl_device_id device,
                         const struct platform_facts *facts)
{
    record_add_text(fields, "platform", facts->name);
    record_add_text(fields, "platform-vendor", facts->vendor);
    record_add_text(fields, "platform-version", facts->version);
    for (size_t i = 0; i < COUNT_OF(device_texts); i++)
        record_add_text(fields, device_texts[i].name,
                        query_device_text(arena, device, device_texts[i].what));
    for (size_t i = 0; i < COUNT_OF(device_numbers); i++)
        record_add_number(fields, device_numbers[i].name,
                          query_device_number(device, device_numbers[i].what));

    if (facts->device_type & CL_DEVICE_TYPE_CPU) {
        struct buf features = {0};
        cpu_write_features(&features);
        record_add_buf(fields, "cpu", &features);
        buf_free(&features);
    }
}

static cl_int ask_device(struct answers *answers, cl_device_id device)
{
    struct arena *arena = &answers->arena;
    const cl_int status = opencl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                                                 &answers->platform, NULL);
    if (status != CL_SUCCESS || !answers->platform)
        return status == CL_SUCCESS ? CL_INVALID_DEVICE : status;

    const struct platform_facts facts = {
        .name = query_platform_text(arena, answers->platform, CL_PLATFORM_NAME),
        .vendor = query_platform_text(arena, answers->platform, CL_PLATFORM_VENDOR),
        .version = query_platform_text(arena, answers->platform, CL_PLATFORM_VERSION),
        .device_type = query_device_number(device, CL_DEVICE_TYPE),
    };
    const struct vendor *vendor = answers->vendor = vendor_for(&facts);
    answers->is_cpu = facts.device_type & CL_DEVICE_TYPE_CPU;
    write_device(&answers->record, arena, device, &facts);
    const char *name = arena_copy(arena, record_get(buf_span(&answers->record), "device"));
    answers->has_hardware =
        !vendor->identity.write_hardware ||
        vendor->identity.write_hardware(&answers->record, device, name, &answers->error);
    return arena->failed || answers->record.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static bool make_target(struct known_device *known, struct answers *answers,
                        const struct digest_memory *memory)
{
    struct arena *arena = &known->arena;
    struct target *target = &known->target;
    struct buf *record = &answers->record;
    const struct vendor *vendor = answers->vendor;
    const bool is_identified =
        answers->has_hardware &&
        identity_write(record, answers->platform, vendor, memory, &answers->error);
    target_write_variables(record, vendor, false);
    arena->failed |= !target_from_record(target, buf_span(record), vendor) || record->failed;
    if (first_variables.size)
        buf_set(&target->environment, record_get(buf_span(&first_variables), vendor->name));
    arena->failed |= first_variables.failed || target->environment.failed;
    target->compiles_for_cpu =
        answers->is_cpu && query_device_number(known->root, CL_DEVICE_COMPILER_AVAILABLE);
    if (vendor->identity.architecture)
        target->architecture =
            vendor->identity.architecture(arena, known->root, buf_span(&target->fields));
    if (vendor_leaves_jobs(vendor))
        target->driver_path = identity_driver_path(arena, answers->platform);
    if (!is_identified) {
        arena->failed |= answers->error.fault == FAULT_MEMORY;
        target->unidentified = arena_copy(arena, span_of(answers->error.text));
    }
    return !arena->failed;
}

static const struct target *find_known(const struct known_device *known, cl_device_id root,
                                       struct digest answers)
{
    while (known && !(known->root == root && digest_equal(known->answers, answers)))
        known = known->next;
    return known ? &known->target : NULL;
}

/* Returns NULL without memory. */
static const struct target *find_or_add(cl_device_id root, struct answers *answers,
                                        const struct digest_memory *memory)
{
    const struct digest digest = digest_of(buf_span(&answers->record));
    const struct target *found = find_known(atomic_load(&known_devices), root, digest);
    struct known_device *known = found ? NULL : calloc(1, sizeof *known);
    if (!known)
        return found;
    known->root = root;
    known->answers = digest;
    const bool is_made = make_target(known, answers, memory);
    /* If several threads get here together, one wins, and the others use its answer. */
    known->next = atomic_load(&known_devices);
    while (is_made && !(found = find_known(known->next, root, digest)))
        if (atomic_compare_exchange_weak(&known_devices, &known->next, known))
            return &known->target;

    target_free(&known->target);
    arena_free(&known->arena);
    free(known);
    return found;
}

const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status)
{
    cl_device_id root = query_root_device(device);
    struct answers answers = {0};
    *status = ask_device(&answers, root);
    const struct target *target =
        *status == CL_SUCCESS ? find_or_add(root, &answers, memory) : NULL;
    if (!target && *status == CL_SUCCESS)
        *status = CL_OUT_OF_HOST_MEMORY;
    buf_free(&answers.record);
    arena_free(&answers.arena);
    return target;
}
