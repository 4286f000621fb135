#include "target/target.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/record.h"
#include "os/cpu.h"
#include "os/self.h"
#include "target/identity.h"
#include "vendor/registry.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void target_write_variables(struct buf *record, const struct vendor *vendor, bool with_options)
{
    struct arena arena = {0};
    VEC(const char *) found = {0};
    for (size_t i = 0; driver_variable_at(i); i++) {
        const char *variable = driver_variable_at(i);
        if (variable_changes_code(vendor, variable) &&
            (with_options ||
             !span_matches(span_until(variable, '='), vendor->identity.option_variables)))
            VEC_PUSH(&arena, &found, variable);
    }
    if (found.count)
        qsort(found.at, found.count, sizeof *found.at, compare_texts);
    VEC_EACH(variable, &found)
        record_add_text(record, "variable", *variable);
    record->failed |= arena.failed;
    arena_free(&arena);
}

struct digest target_record_digest(struct span record)
{
    struct digest stated;
    return digest_parse(record_get(record, "digest"), &stated) ? stated : digest_of(record);
}

void target_record_to_store(struct buf *copy, struct span record, const struct vendor *vendor)
{
    struct arena arena = {0};
    struct cursor cursor = {.rest = record};
    for (struct field field; record_next(&cursor, &field);)
        record_add(copy, arena_copy(&arena, field.name),
                   span_is(field.name, "variable")
                       ? span_of(variable_to_store(&arena, vendor, field.value.data))
                       : field.value);
    if (!span_equal(buf_span(copy), record))
        record_set(copy, "digest", span_of(digest_hex(target_record_digest(record)).text));
    copy->failed |= arena.failed;
    arena_free(&arena);
}

bool target_from_record(struct target *target, struct span record, const struct vendor *vendor)
{
    *target = (struct target){.vendor = vendor,
                              .digest = target_record_digest(record),
                              .architecture = "",
                              .driver_path = ""};
    target_record_to_store(&target->fields, record, vendor);
    target_write_variables(&target->environment, vendor, true);
    const struct span fields = buf_span(&target->fields);
    target->platform_name = record_text(fields, "platform");
    target->aim = record_text(fields, "architecture");
    target->device_name = *target->aim ? target->aim : record_text(fields, "device");
    target->driver_version = record_text(fields, "driver");
    target->has_variables = record_get(fields, "variable").size > 0;
    return !target->fields.failed && !target->environment.failed;
}

struct digest target_driver_build(struct span record)
{
    struct digest all = digest_of(record_get(record, "platform-version"));
    struct cursor cursor = {.rest = record};
    for (struct span library; record_next_named(&cursor, "library", &library);) {
        const struct digest pair[] = {all, digest_of(library)};
        all = digest_of((struct span){(const char *)pair, sizeof pair});
    }
    return all;
}

void target_free(struct target *target)
{
    buf_free(&target->fields);
    buf_free(&target->environment);
}

bool target_is_certain(const struct target *target, struct cause *cause)
{
    if (target->unidentified)
        return because(cause, REASON_UNKNOWN_DRIVER, "the driver cannot be identified: %s",
                       target->unidentified);

    struct buf now = {0};
    target_write_variables(&now, target->vendor, true);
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

/* ---- Live devices ---- */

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
