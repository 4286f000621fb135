#include "driver/vendor.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->name, "Oclgrind") != NULL;
}

const struct vendor vendor_oclgrind = {
    .name = "oclgrind",
    .claims = claims,
    .code_variables = NAME_LIST("OCLGRIND_INTERACTIVE", "OCLGRIND_DISABLE_PCH", "OCLGRIND_PCH_DIR"),
    .option_variables = NAME_LIST("OCLGRIND_BUILD_OPTIONS"),
    .notices_headers = true,
    .skips_system_folders = true,
    .garbles_attributes = true,
    .ignores_line_marks = true,

};
