#include "target/device.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/record.h"
#include "os/cpu.h"
#include "target/identity.h"
#include "vendor/registry.h"

struct known_device {
    cl_device_id root;
    struct target target;
    struct arena arena;
    struct known_device *next;
};

/* Items are only ever added at the front, so the list needs no lock and survives a fork. */
static _Atomic(struct known_device *) known_devices;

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

static cl_int read_device(struct known_device *known, const struct digest_memory *memory)
{
    struct arena *arena = &known->arena;
    cl_device_id device = known->root;
    cl_platform_id platform = NULL;
    const cl_int status =
        opencl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    if (status != CL_SUCCESS || !platform)
        return status == CL_SUCCESS ? CL_INVALID_DEVICE : status;

    const struct platform_facts facts = {
        .name = query_platform_text(arena, platform, CL_PLATFORM_NAME),
        .vendor = query_platform_text(arena, platform, CL_PLATFORM_VENDOR),
        .version = query_platform_text(arena, platform, CL_PLATFORM_VERSION),
        .device_type = query_device_number(device, CL_DEVICE_TYPE),
    };
    const struct vendor *vendor = vendor_for(&facts);
    struct buf record = {0};
    struct error error;
    write_device(&record, arena, device, &facts);
    const char *name = arena_copy(arena, record_get(buf_span(&record), "device"));
    const bool is_identified =
        (!vendor->write_hardware || vendor->write_hardware(&record, device, name, &error)) &&
        identity_write(&record, platform, vendor, memory, &error);
    target_write_variables(&record, vendor, false);

    struct target *target = &known->target;
    arena->failed |= !target_from_record(target, buf_span(&record), vendor) || record.failed;
    buf_free(&record);
    target->compiles_for_cpu = (facts.device_type & CL_DEVICE_TYPE_CPU) &&
                               query_device_number(device, CL_DEVICE_COMPILER_AVAILABLE);
    if (vendor->architecture)
        target->architecture = vendor->architecture(arena, device, buf_span(&target->fields));
    if (vendor->worker_variables)
        target->driver_path = identity_driver_path(arena, platform);
    if (!is_identified) {
        arena->failed |= error.fault == FAULT_MEMORY;
        target->unidentified = arena_copy(arena, span_of(error.text));
    }
    return arena->failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static const struct target *find_known(const struct known_device *known, cl_device_id root)
{
    while (known && known->root != root)
        known = known->next;
    return known ? &known->target : NULL;
}

const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status)
{
    cl_device_id root = query_root_device(device);
    const struct target *found = find_known(atomic_load(&known_devices), root);
    *status = CL_SUCCESS;
    if (found)
        return found;

    struct known_device *known = calloc(1, sizeof *known);
    if (!known) {
        *status = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    known->root = root;
    *status = read_device(known, memory);
    /* If several threads get here together, one wins, and the others use its answer. */
    known->next = atomic_load(&known_devices);
    while (*status == CL_SUCCESS && !(found = find_known(known->next, root)))
        if (atomic_compare_exchange_weak(&known_devices, &known->next, known))
            return &known->target;

    target_free(&known->target);
    arena_free(&known->arena);
    free(known);
    return found;
}
