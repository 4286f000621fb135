#include "driver/vendor.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "Advanced Micro Devices") != NULL;
}

const struct vendor vendor_amd = {
    .name = "amd",
    .claims = claims,
    .code_variables =
        NAME_LIST("AMD_OCL_*", "AMD_COMGR_*", "GPU_ENABLE_*", "HSA_OVERRIDE_GFX_VERSION"),
    .harmless_variables =
        NAME_LIST("AMD_COMGR_CACHE*", "AMD_COMGR_EMIT_VERBOSE_LOGS", "AMD_COMGR_REDIRECT_LOGS"),
    .option_variables =
        NAME_LIST("AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_LINK_OPTIONS",
                  "AMD_OCL_LINK_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND"),
    .companions = NAME_LIST("libamd_comgr.so.2", "libamd_comgr.so.3"),
};
