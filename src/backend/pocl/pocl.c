/* PoCL compiles a kernel anew for each shape of launch. Its entries are finished by adding those
 * variants to the binary. */

#include <stdlib.h>

#include "backend/pocl/compile.h"
#include "backend/pocl/merge.h"
#include "backend/pocl/private_cache.h"
#include "backend/pocl/steps.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/environment.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "vendor/pocl/cache.h"

static const char *variable_of(const char *name, const void *environment)
{
    return environment_get(*(const struct span *)environment, name);
}

static void prepare(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs)
{
    (void)entry;
    const struct pocl_cache cache = pocl_cache_of(&tool.arena, variable_of, &environment);
    request->cache = cache.is_lasting ? cache.top : "";
    needs->scratch = true; /* for the placeholders */
    /* PoCL remembers the placeholders that it has loaded, and would compile nothing for them. */
    needs->alone = request->kind == STEP_COMPILE && request->second_try;
}

static struct finish_level finish_level(const struct stored *stored, struct span kernels)
{
    uint64_t shapes = 0;
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        shapes += words_count(record_get(kernel, "variants"));
    if (shapes == 0 && !*stored->meta.local_sizes)
        return (struct finish_level){"generic",
                                     "no: the driver compiles at each kernel's first launch"};
    return (struct finish_level){
        "shapes", shapes ? tool_printf("for %s, listed below",
                                       plural(shapes, "launch shape", "launch shapes"))
                         : "for its local sizes"};
}

static bool diagnose(const struct platform *platform, struct diagnosis *diagnosis)
{
    const char *cache = pocl_own_cache(&tool.arena).top;
    const char *devices = getenv("POCL_DEVICES");
    if (!strstr(platform->version, "PoCL"))
        return false;
    if (!file_allows(cache, MAY_WRITE | MAY_RUN))
        *diagnosis = (struct diagnosis){tool_printf(": its cache, %s, is not writable", cache),
                                        "set POCL_CACHE_DIR to a folder that is", true};
    else if (devices && *devices)
        *diagnosis = (struct diagnosis){tool_printf(" with POCL_DEVICES=%s", devices),
                                        "unset POCL_DEVICES", false};
    else
        return false;
    return true;
}

const struct backend backend_pocl = {
    .vendor = "pocl",
    .scratch_variables = NAME_LIST("POCL_CACHE_DIR=" CHILD_POCL_CACHE, "POCL_KERNEL_CACHE=1"),
    .prepare = prepare,
    .merge = merge_variants,
    .finish_level = finish_level,
    .diagnose = diagnose,
    .compile = pocl_compile,
    .finish = pocl_gather,
    .specialize = pocl_specialize,
};
