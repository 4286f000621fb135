/* NVIDIA's compiler libraries are released with the driver and bear its version, so the driver's
 * identity covers them. Its own cache is not trusted with headers. */
#include "driver/vendor.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "NVIDIA") != NULL;
}

const struct vendor vendor_nvidia = {
    .name = "nvidia",
    .claims = claims,
    .ignores_line_marks = true,
    .finishing = FINISHING_CUBIN,
    .worker_variables = NAME_LIST("CUDA_*", "NVIDIA_*"),
};
