#include "backend/registry.h"

#include "cli/tool.h"
#include "vendor/registry.h"

extern const struct backend backend_driver, backend_mesa, backend_nvidia, backend_pocl;

const struct backend *const all_backends[] = {&backend_pocl, &backend_nvidia, &backend_mesa, NULL};

const struct backend *backend_for(const char *vendor)
{
    for (const struct backend *const *backend = all_backends; *backend; backend++)
        if (strcmp((*backend)->vendor, vendor) == 0)
            return *backend;
    return &backend_driver;
}

extern const struct family family_amd, family_intel_cpu, family_intel_gpu, family_nvidia,
    family_pocl, family_profile, family_spirv;

const struct family *const all_families[] = {
    &family_amd,       &family_intel_gpu, &family_nvidia,  &family_pocl,
    &family_intel_cpu, &family_spirv,     &family_profile, NULL};

const char *const gpu_only_functions[] = {"sub_group_*",
                                          "get_sub_group_*",
                                          "get_max_sub_group_size",
                                          "get_num_sub_groups",
                                          "get_enqueued_num_sub_groups",
                                          "intel_sub_group_*",
                                          "__builtin_amdgcn_*",
                                          "__nvvm_*",
                                          NULL};

struct family_member family_find(const char *architecture)
{
    for (const struct family *const *family = all_families; *family; family++)
        for (const struct architecture *each = (*family)->architectures; each->name; each++)
            if (strcmp(each->name, architecture) == 0)
                return (struct family_member){*family, each};
    for (const struct family *const *family = all_families; *family; family++) {
        if (!(*family)->takes_name || !(*family)->takes_name(architecture))
            continue;
        struct architecture *unlisted = tool_alloc(sizeof *unlisted);
        *unlisted = (struct architecture){tool_printf("%s", architecture), .cards = ""};
        return (struct family_member){*family, unlisted};
    }
    return (struct family_member){0};
}

bool is_vendor_word(const char *word)
{
    return !vendor_named(word)->is_unknown ||
           span_matches(span_of(word), NAME_LIST("intel", "rusticl"));
}

bool vendor_word_fits(const char *word, const struct target *target)
{
    const char *vendor = target->vendor->name;
    return strcmp(vendor, word) == 0 || span_is(span_until(vendor, '-'), word) ||
           span_is_any_case(span_of(target->platform_name), word);
}

const struct gpu_vendor gpu_vendors[] = {
    {"AMD", "amd"},        {"Intel", "intel-gpu"}, {"NVIDIA", "nvidia"},
    {"Mesa", "mesa"},      {"Apple", NULL},        {"Arm", NULL},
    {"Imagination", NULL}, {"Qualcomm", NULL},     {0},
};

extern const struct inspector inspector_amd, inspector_intel_cpu, inspector_intel_gpu,
    inspector_mesa, inspector_nvidia, inspector_pocl;

const struct inspector *inspector_for(const char *vendor)
{
    static const struct inspector *const all[] = {&inspector_amd,       &inspector_intel_cpu,
                                                  &inspector_intel_gpu, &inspector_mesa,
                                                  &inspector_nvidia,    &inspector_pocl};
    static const struct inspector none = {.vendor = ""};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (strcmp(all[i]->vendor, vendor) == 0)
            return all[i];
    return &none;
}
