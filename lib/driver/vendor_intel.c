#include "driver/vendor.h"

static bool claims_any(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "Intel") != NULL;
}

static bool claims_cpu(const struct platform_facts *facts)
{
    return claims_any(facts) && !(facts->device_type & CL_DEVICE_TYPE_GPU);
}

const struct vendor vendor_intel_cpu = {
    .name = "intel-cpu",
    .claims = claims_cpu,
    .code_variables = NAME_LIST("CL_CONFIG_*", "VOLCANO_*"),
    .harmless_variables =
        NAME_LIST("CL_CONFIG_CPU_TBB_NUM_WORKERS", "CL_CONFIG_LOG_FILE", "CL_CONFIG_USER_LOGGER"),
    /* The same settings, in a file beside the library. */
    .companions = NAME_LIST("cl.cfg"),
    .notices_headers = true,
    .vague_index_error = true,
    .failure_sticks = true,
    .skips_same_options = true,
    .objects_lose_arguments = true,
};

const struct vendor vendor_intel_gpu = {
    .name = "intel-gpu",
    .claims = claims_any,
    .code_variables = NAME_LIST("IGC_*", "NEO*", "Override*"),
    .harmless_variables = NAME_LIST("NEO_CACHE_*", "NEOVIM*"),
    /* With this switch on, hundreds of variables without a common prefix steer the compiler. As
     * build options its value is unknown, which turns caching off. */
    .option_variables = NAME_LIST("NEOReadDebugKeys"),
    .companions = NAME_LIST("libigc.so.1", "libigc.so.2", "libigdfcl.so.1", "libigdfcl.so.2"),
};
