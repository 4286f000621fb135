/* Mesa's back end. finish.h says what finishing does. */

#include <stdlib.h>

#include "backend/backend.h"
#include "backend/mesa/finish.h"
#include "backend/mesa/scratch_cache.h"
#include "base/record.h"
#include "cli/tool.h"
#include "pool/pool.h"
#include "vendor/mesa/cache.h"
#include "vendor/mesa/items.h"

/* On a GPU, the tool's build goes into the user's own Mesa cache, since no entry can carry that. A
 * job names no device, and has a scratch folder in any case. */
static void prepare(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs)
{
    (void)entry;
    (void)environment;
    const char *label = request->device;
    const struct device *device =
        label && *label ? choose_devices(&(text_list){&label, 1, 1}).at[0] : NULL;
    if (device && !mesa_own_cache.applies_to(device->platform_name, device->name))
        return;
    needs->scratch = true;
    scratch_cache_add_variables(&needs->variables);
}

static bool merge(struct entry_content *entry, const struct entry_content *other)
{
    struct buf sets = {0};
    const size_t before = entry->section[SECTION_DRIVER_CACHE].size;
    /* Items serve only the binary that they were made from. */
    if (!span_equal(entry->section[SECTION_BINARY], other->section[SECTION_BINARY]))
        return false;
    buf_set(&sets, entry->section[SECTION_DRIVER_CACHE]);
    struct cursor cursor = {.rest = other->section[SECTION_DRIVER_CACHE]};
    for (struct span set; record_next_named(&cursor, "set", &set);)
        if (mesa_set_is_wanted(buf_span(&sets), record_get(set, "machine")))
            record_add(&sets, "set", set);
    entry->section[SECTION_DRIVER_CACHE] = tool_keep(&sets);
    return entry->section[SECTION_DRIVER_CACHE].size > before;
}

static struct finish_level finish_level(const struct stored *stored, struct span kernels)
{
    (void)kernels;
    if (!mesa_own_cache.applies_to(stored->meta.platform, stored->meta.device))
        return (struct finish_level){"binary", "the driver's binary, which is not taken further"};
    const struct span sets =
        stored->has_driver_cache ? stored_section(stored, SECTION_DRIVER_CACHE) : span_of("");
    const struct span set = mesa_set_find(sets, mesa_machine());
    const char *note = record_text(set, "note");
    if (set.size == 0)
        return (struct finish_level){"binary",
                                     sets.size ? "only for machines with other processors or libclc"
                                               : "no: SPIR-V, which the driver compiles at load"};
    if (!record_number(set, "has-code"))
        return (struct finish_level){"nir", tool_printf("in part: %s", note)};
    return (struct finish_level){
        "machine-code",
        tool_printf("NIR and machine code, for Mesa's cache%s%s", *note ? "; " : "", note)};
}

static bool diagnose(const struct platform *platform, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){
        ": RUSTICL_ENABLE is not set",
        "set RUSTICL_ENABLE=llvmpipe for the CPU, or to your GPU's Mesa driver (iris, radeonsi)",
        false};
    return strcmp(platform->name, "rusticl") == 0 && span_of(getenv("RUSTICL_ENABLE")).size == 0;
}

const struct backend backend_mesa = {
    .vendor = "mesa",
    .scratch_variables = NAME_LIST("MESA_SHADER_CACHE_DIR=" CHILD_SCRATCH),
    .prepare = prepare,
    .merge = merge,
    .finish_level = finish_level,
    .diagnose = diagnose,
    .compile = mesa_compile,
    .finish = mesa_finish,
};
