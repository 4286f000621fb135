#include "target/device_macros.h"

#include "base/record.h"
#include "base/words.h"

/* As in cl_VENDOR_NAME. OpenCL C has one type with such a name. */
static bool is_extension(struct span name)
{
    return span_starts(name, "cles_") ||
           (span_starts(name, "cl_") && span_has_any(span_after(name, strlen("cl_")), "_") &&
            !span_is(name, "cl_mem_fence_flags"));
}

bool is_device_macro(struct span name)
{
    return is_extension(name) ||
           span_matches(name,
                        NAME_LIST("__opencl_c_*", "__IMAGE_SUPPORT__", "__OPENCL_VERSION__",
                                  "__EMBEDDED_PROFILE__", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"));
}

const char *device_features(struct arena *arena, cl_device_id device, const struct target *target)
{
    if (!device)
        return record_text(buf_span(&target->fields), "features");
    size_t size = 0;
    const char *names = "";
    opencl.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, 0, NULL, &size);
    cl_name_version *features = arena_alloc(arena, size + 1);
    if (features && opencl.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, size, features,
                                           NULL) == CL_SUCCESS)
        for (size_t i = 0; i < size / sizeof *features; i++)
            names = arena_printf(arena, "%s%s%s", names, i ? " " : "", features[i].name);
    return names;
}

/* The text is "OpenCL MAJOR.MINOR", and then whatever the vendor likes. */
static const char *version_macro(struct arena *arena, struct span text)
{
    const size_t major = strlen("OpenCL ");
    return text.size >= major + 3 && is_digit(text.data[major]) && is_digit(text.data[major + 2])
               ? arena_printf(arena, "%c%c0", text.data[major], text.data[major + 2])
               : "";
}

static bool is_defined(struct arena *arena, cl_device_id device, const struct target *target,
                       struct span name)
{
    const struct span record = buf_span(&target->fields);
    if (span_is(name, "__IMAGE_SUPPORT__"))
        return record_number(record, "images") != 0;
    if (span_is(name, "__EMBEDDED_PROFILE__"))
        return span_is(record_get(record, "device-profile"), "EMBEDDED_PROFILE");
    if (is_extension(name))
        return words_hold(record_get(record, "extensions"), name);
    return words_hold(span_of(device_features(arena, device, target)), name);
}

const char *device_macro(struct arena *arena, cl_device_id device, const struct target *target,
                         struct span name)
{
    const struct span record = buf_span(&target->fields);
    if (span_is(name, "__OPENCL_VERSION__"))
        return version_macro(arena, record_get(record, "device-version"));
    if (!span_is(name, "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"))
        return is_defined(arena, device, target, name) ? "1" : "";
    const uint64_t size =
        device ? query_device_number(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) : 0;
    return size ? arena_printf(arena, "%llu", (unsigned long long)size) : "";
}
