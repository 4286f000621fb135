#include "driver/vendor.h"

static const struct vendor other = {.name = "other"};

static const struct vendor *const known[] = {
    &vendor_pocl,      &vendor_mesa,   &vendor_oclgrind, &vendor_intel_cpu,
    &vendor_intel_gpu, &vendor_nvidia, &vendor_amd,
};

const struct vendor *vendor_for(const struct platform_facts *facts)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i]->claims(facts))
            return known[i];
    return &other;
}

const struct vendor *vendor_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i]->name, name) == 0)
            return known[i];
    return &other;
}
