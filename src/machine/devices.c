#include "machine/devices.h"

#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "machine/loader.h"
#include "target/target.h"
#include "vendor/registry.h"

static const struct {
    const char *name;
    cl_device_type type;
} types[] = {
    {"cpu", CL_DEVICE_TYPE_CPU},
    {"gpu", CL_DEVICE_TYPE_GPU},
    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
    {"all", CL_DEVICE_TYPE_ALL},
};

const char *device_type_name(cl_device_type type)
{
    for (size_t i = 0; types[i].type != CL_DEVICE_TYPE_ALL; i++)
        if (type & types[i].type)
            return types[i].name;
    return "other";
}

static struct platform read_platform(cl_platform_id id, cl_uint index)
{
    struct platform platform = {
        .name = query_platform_text(&tool.arena, id, CL_PLATFORM_NAME),
        .version = query_platform_text(&tool.arena, id, CL_PLATFORM_VERSION),
    };
    cl_uint count = 0;
    if (opencl.clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0)
        return platform;
    cl_device_id *ids = tool_alloc(count * sizeof(cl_device_id));
    if (opencl.clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, count, ids, NULL) != CL_SUCCESS)
        return platform;
    for (cl_uint i = 0; i < count; i++)
        TOOL_PUSH(&platform.devices,
                  (struct device){ids[i], index, i, tool_printf("%u.%u", index, i),
                                  query_device_text(&tool.arena, ids[i], CL_DEVICE_NAME),
                                  platform.name,
                                  .type = query_device_number(ids[i], CL_DEVICE_TYPE)});
    return platform;
}

const platform_list *all_platforms(void)
{
    static platform_list platforms;
    cl_uint count = 0;
    if (platforms.count || loader_lacking() ||
        opencl.clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS || count == 0)
        return &platforms;
    cl_platform_id *ids = tool_alloc(count * sizeof(cl_platform_id));
    if (opencl.clGetPlatformIDs(count, ids, NULL) == CL_SUCCESS)
        for (cl_uint i = 0; i < count; i++)
            TOOL_PUSH(&platforms, read_platform(ids[i], i));
    return &platforms;
}

bool any_device(void)
{
    VEC_EACH(platform, all_platforms())
        if (platform->devices.count)
            return true;
    return false;
}

struct device *device_stand_in(struct span record, const char *vendor, const struct device *driver)
{
    struct target *target = tool_alloc(sizeof *target);
    struct device *device = tool_alloc(sizeof *device);
    need_memory(target_from_record(target, record, vendor_named(vendor)));
    if (driver) {
        *device = *driver;
        target->compiles_for_cpu = device_target(driver)->compiles_for_cpu;
        target->architecture = device_target(driver)->architecture;
    }
    device->label = device->name = target->aim;
    device->platform_name = target->platform_name;
    device->stands_for = target;
    return device;
}

struct span device_environment(const struct device *device)
{
    struct buf variables = {0};
    if (device->variables.size == 0)
        return environment_saved();
    buf_add(&variables, device->variables);
    return environment_merge(environment_saved(), &variables);
}

const struct target *device_target(const struct device *device)
{
    if (device->stands_for)
        return device->stands_for;
    cl_int status = CL_SUCCESS;
    const struct target *target = target_of(device->id, &tool_cache()->memory, &status);
    if (!target)
        die(EXIT_ENVIRONMENT, "device %s cannot be examined: %s", device->label,
            opencl_error_name(status));
    return target;
}

static cl_device_type type_named(const char *value)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is_any_case(span_of(value), types[i].name))
            return types[i].type;
    return 0;
}

static bool parse_label(const char *value, uint64_t *platform, uint64_t *index)
{
    const char *dot = strchr(value, '.');
    return dot && parse_number(span_between(value, dot), platform) &&
           parse_number(span_of(dot + 1), index);
}

bool needs_driver(const char *value)
{
    uint64_t number = 0;
    return type_named(value) || parse_label(value, &number, &number);
}

bool names_match(const char *value, const char *device, const char *platform, const char *vendor)
{
    return *value && (span_holds_any_case(span_of(device), value) ||
                      span_holds_any_case(span_of(platform), value) ||
                      span_is_any_case(span_of(vendor), value));
}

static bool is_named(const struct device *device, const char *value)
{
    uint64_t platform = 0;
    uint64_t index = 0;
    if (parse_label(value, &platform, &index))
        return platform == device->platform && index == device->index;
    if (type_named(value))
        return device->type & type_named(value);
    return names_match(value, device->name, device->platform_name,
                       device_target(device)->vendor->name);
}

device_choice devices_named(const char *value)
{
    device_choice named = {0};
    VEC_EACH(platform, all_platforms())
        VEC_EACH(device, &platform->devices)
            if (is_named(device, value))
                TOOL_PUSH(&named, device);
    return named;
}

static _Noreturn void die_unmatched(const char *value)
{
    const platform_list *platforms = all_platforms();
    uint64_t number = 0;
    uint64_t index = 0;
    const bool is_label = parse_label(value, &number, &index);
    for (size_t i = 0; i < platforms->count; i++) {
        const struct platform *platform = &platforms->at[i];
        if (platform->devices.count == 0 &&
            (is_label ? number == i : names_match(value, "", platform->name, "")))
            die(EXIT_ENVIRONMENT, "platform %zu (%s) has no device", i, platform->name);
    }
    if (type_named(value))
        die(EXIT_ENVIRONMENT, "there is no %s device (see 'clcc devices')", value);
    die(EXIT_USAGE, "unknown device '%s' (see 'clcc devices')", value);
}

static device_choice every_device(void)
{
    const platform_list *platforms = all_platforms();
    device_choice all = {0};
    const char *names = "";
    VEC_EACH(platform, platforms) {
        names = tool_printf("%s%s%s", names, *names ? ", " : "", platform->name);
        VEC_EACH(device, &platform->devices)
            TOOL_PUSH(&all, device);
    }
    const char *hint = tool.command && strcmp(tool.command->name, "build") == 0
                           ? "; without one, use --target (see 'clcc targets') or --source-only"
                           : "";
    need_loader(hint);
    if (platforms->count == 0)
        die(EXIT_ENVIRONMENT, "no OpenCL platform was found: install a driver, such as PoCL%s",
            hint);
    if (all.count == 0)
        die(EXIT_ENVIRONMENT, "no OpenCL device was found on %s%s", names, hint);
    return all;
}

device_choice choose_devices(const text_list *values)
{
    const device_choice all = every_device();
    bool *wanted = tool_alloc(all.count * sizeof *wanted);
    VEC_EACH(value, values) {
        bool matched = false;
        for (size_t i = 0; i < all.count; i++)
            if (is_named(all.at[i], *value))
                matched = wanted[i] = true;
        if (!matched)
            die_unmatched(*value);
    }

    device_choice choice = {0};
    for (size_t i = 0; i < all.count; i++)
        if (values->count ? wanted[i]
                          : query_device_number(all.at[i]->id, CL_DEVICE_COMPILER_AVAILABLE) != 0)
            TOOL_PUSH(&choice, all.at[i]);
    if (choice.count == 0)
        die(EXIT_ENVIRONMENT, "no OpenCL device has a compiler");
    return choice;
}

struct device_list devices_of_platform(const device_choice *choice, size_t first)
{
    struct device_list list = {tool_alloc(choice->count * sizeof(cl_device_id)), 0};
    for (size_t i = first; i < choice->count && !choice->at[i]->stands_for &&
                           choice->at[i]->platform == choice->at[first]->platform;
         i++)
        list.at[list.count++] = choice->at[i]->id;
    return list;
}

const char *target_labels(const device_choice *choice, const struct target *target)
{
    const char *labels = "";
    VEC_EACH(device, choice)
        if (digest_equal(device_target(*device)->digest, target->digest))
            labels = tool_printf("%s%s%s", labels, *labels ? "," : "", (*device)->label);
    return labels;
}

int label_width(const device_choice *choice)
{
    size_t width = 0;
    VEC_EACH(device, choice)
        width = strlen((*device)->label) > width ? strlen((*device)->label) : width;
    return (int)width;
}
