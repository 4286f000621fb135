#include "backend/family.h"

#include "base/record.h"
#include "cli/tool_cache.h"
#include "target/identity.h"

bool family_use_driver(const char *vendor, const char *architecture, struct buf *record,
                       const struct device **driver, struct error *why)
{
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            const struct target *target = device_target(device);
            if (strcmp(target->vendor->name, vendor) == 0 &&
                (!*driver || strcmp(target->architecture, architecture) == 0))
                *driver = device;
        }
    }
    if (!*driver)
        return fail(why, FAULT_ABSENT, "its driver has no device here");
    const struct target *target = device_target(*driver);
    buf_add(record, buf_span(&target->fields));
    return !target->unidentified ||
           fail(why, FAULT_INVALID, "the driver cannot be identified: %s", target->unidentified);
}

bool family_use_compiler(const char *name, const char *version, const char *const *files,
                         struct buf *record, struct error *why)
{
    record_add_text(record, "platform", name);
    record_add_text(record, "driver", version);
    /* Another release of clcc may give the compiler other options. */
    record_add_text(record, "clcc", PACKAGE_VERSION);
    return identity_write_tools(record, files, &tool_cache()->memory, why);
}

const char *family_own_name(const struct build *build)
{
    return strchr(build->plan->targets[0]->aim, ':') + 1;
}

cl_int stage_failure(enum stage stage)
{
    static const cl_int statuses[] = {[STAGE_BUILD] = CL_BUILD_PROGRAM_FAILURE,
                                      [STAGE_COMPILE] = CL_COMPILE_PROGRAM_FAILURE,
                                      [STAGE_LINK] = CL_LINK_PROGRAM_FAILURE};
    return statuses[stage];
}
