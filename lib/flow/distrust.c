#include "flow/distrust.h"

#include "base/path.h"
#include "base/record.h"
#include "flow/link.h"
#include "key/key.h"
#include "os/search.h"

/* A program that is loaded by its name has no recipe, so the entry's own key is read. */
static bool has_constants_in_key(const struct entry *entry)
{
    struct buf fields = {0};
    const bool found = !entry_read(entry, SECTION_KEY, &fields, NULL) ||
                       record_get(buf_span(&fields), "constant").size > 0;
    buf_free(&fields);
    return found;
}

static bool may_have_attributes(const struct build *build)
{
    bool found = false;
    VEC_EACH(node, &build->scan.nodes)
        found = found || search_bytes((*node)->header->text, span_of("work_group_size")) ||
                search_bytes((*node)->header->text, span_of("vec_type_hint"));
    return found && build_makes_executable(build);
}

/* A worker described the kernels from the binary, which has no attributes on newer Mesa. */
static bool may_have_lost_attributes(const struct build *build, const struct result *result,
                                     const struct entry *entry)
{
    const struct target *target = result->target;
    if (!target->vendor->makes_kernels_slowly ||
        target->vendor->makes_kernels_slowly(target->driver_version) || !may_have_attributes(build))
        return false;
    struct buf kernels = {0};
    bool has_any = false;
    entry_read(entry, SECTION_KERNELS, &kernels, NULL);
    struct cursor cursor = {.rest = buf_span(&kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        has_any |= record_get(kernel, "attributes").size > 0;
    buf_free(&kernels);
    return !has_any;
}

/* The tool and the library gave the driver an alias for every folder that needs quotes, but put the
 * folder's name into the key. */
static bool may_have_aliases(const struct meta *meta)
{
    struct arena arena = {0};
    struct buf text = {0};
    struct options options = {0};
    options_write_folder(&text, path_folder(&arena, meta->name));
    buf_printf(&text, " %s", meta->options);
    options_parse(&options, &arena, buf_text(&text), false);
    bool found = arena.failed || text.failed;
    VEC_EACH(item, &options.items)
        found |= item->kind == OPTION_FOLDER && folder_is_doubtful(item->folder);
    buf_free(&text);
    arena_free(&arena);
    return found;
}

const char *distrust_reason(const struct build *build, const struct result *result,
                            const struct entry *entry, const struct meta *meta)
{
    const struct vendor *vendor = result->target->vendor;
    if (meta->revision >= CHECKS_REVISION)
        return NULL;
    if (!vendor->keeps_constants && (build->traits.sets_constants ||
                                     (!build->recipe.source.size && has_constants_in_key(entry))))
        return "its binary may lack the specialization constants";
    if (build->recipe.stage == STAGE_LINK && link_needs_options(build))
        return "it may have been linked without its inputs' options";
    if (vendor->folder_variables && build->traits.misses_files)
        return "it may have been built with a header that a variable led to";
    if (door_named(meta->door) != DOOR_TOOL && may_have_lost_attributes(build, result, entry))
        return "it may lack the kernels' attributes";
    if (door_named(meta->door) != DOOR_LAYER)
        return key_has_paths(&build->scan) && may_have_aliases(meta)
                   ? "its binary may name the headers by other paths"
                   : NULL;
    if (build->traits.has_constants &&
        (!result->device || query_extension(result->device, "clSetProgramSpecializationConstant")))
        return "it may hold specialization constants that were set unseen";
    if (build->recipe.stage == STAGE_LINK && build->traits.reads_files &&
        vendor->objects_lose_arguments)
        return "an input may have been compiled after its headers had changed";
    return NULL;
}
