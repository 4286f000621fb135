/* Rusticl and Clover. Rusticl's own cache does not notice a header's change. */
#include "driver/vendor.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "Mesa") != NULL;
}

const struct vendor vendor_mesa = {
    .name = "mesa",
    .claims = claims,
    .code_variables = NAME_LIST("RUSTICL_*", "CLOVER_*"),
    .harmless_variables = NAME_LIST("RUSTICL_ENABLE", "CLOVER_DEBUG_FILE"),
    .option_variables = NAME_LIST("CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
                                  "CLOVER_EXTRA_LINK_OPTIONS"),

    .finishing = FINISHING_KERNELS,
    .worker_variables = NAME_LIST("RUSTICL_*", "CLOVER_*", "MESA_*", "GALLIUM_*", "LP_*",
                                  "DRI_PRIME", "AMD_DEBUG", "INTEL_DEBUG"),
};
