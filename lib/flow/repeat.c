#include "flow/repeat.h"

#include "flow/compile.h"
#include "flow/plan.h"

static bool has_same_keys(const struct build *build, const struct build *again)
{
    bool same = build->uncached.reason == REASON_NONE && again->uncached.reason == REASON_NONE;
    VEC_EACH(device, &build->devices)
        same = same && digest_equal(build_result(again, device->id)->key, device->result->key);
    return same;
}

static cl_program repeat_with_files(const struct build *build, cl_context context,
                                    cl_program program, struct device_list devices)
{
    struct build again = {0};
    struct recipe recipe = build->recipe;
    cl_program made = NULL;
    recipe.program = program;
    cl_int status = build_plan(&again, build->cache, build->policy, &recipe, devices, NULL);
    if (status == CL_SUCCESS && has_same_keys(build, &again))
        made = build_compile(&again, context, devices, &status);
    if (made && !has_same_keys(build, &again)) {
        program_release(made);
        made = NULL;
    }
    build_free(&again);
    return made;
}

static bool has_stored_binaries(const struct build *build, cl_program program,
                                struct device_list devices, struct arena *arena)
{
    struct buf *binaries = arena_alloc(arena, devices.count * sizeof *binaries);
    bool same = binaries && program_take_binaries(program, devices, binaries) == CL_SUCCESS;
    for (cl_uint i = 0; binaries && i < devices.count; i++) {
        const struct result *result = build_result(build, devices.at[i]);
        same = same && span_equal(buf_span(&binaries[i]), buf_span(&result->product.binary));
        buf_free(&binaries[i]);
    }
    return same;
}

/* Writes the recipe's own embedded headers, and then each file that the scan has read, under the
 * name by which it was included. */
static void write_copies(struct buf *headers, const struct build *build, struct arena *arena)
{
    struct map written = {0};
    buf_add(headers, build->recipe.embedded);
    VEC_EACH(node, &build->scan.nodes) {
        VEC_EACH(edge, &(*node)->edges) {
            const struct candidate *file = edge->candidates.at;
            if (file->place != PLACE_EMBEDDED && !map_get(&written, edge->name) &&
                map_put(&written, arena, edge->name, headers))
                embedded_add(headers, edge->name, file->node->header->text);
        }
    }
}

static void write_options_without_folders(struct buf *text, const struct build *build)
{
    VEC_EACH(item, &build->options.items)
        if (item->kind != OPTION_FOLDER && !item->from_driver)
            buf_printf(text, "%s%.*s", text->size ? " " : "", SPAN_ARG(item->whole));
}

/* Compiles with the scan's copies of the headers, and without the -I folders. A file in the working
 * directory may still be found first. So the result is accepted only if the includes or the
 * binaries turn out to be equal. */
static cl_program repeat_with_copies(const struct build *build, cl_context context,
                                     struct device_list devices, struct arena *arena)
{
    struct build again = {0};
    struct buf headers = {0};
    struct buf options = {0};
    struct recipe recipe = build->recipe;
    write_copies(&headers, build, arena);
    write_options_without_folders(&options, build);
    recipe.embedded = buf_span(&headers);
    recipe.options = recipe.options ? buf_text(&options) : NULL;
    recipe.program = NULL;

    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (!headers.failed && !options.failed && !arena->failed)
        status = build_plan(&again, build->cache, build->policy, &recipe, devices, NULL);
    cl_program made =
        status == CL_SUCCESS ? build_compile(&again, context, devices, &status) : NULL;
    const bool has_same_includes = again.uncached.reason == REASON_NONE && !build->scan.uses_path &&
                                   digest_equal(again.scan.digest, build->scan.digest);
    if (made && !has_same_includes && !has_stored_binaries(build, made, devices, arena)) {
        program_release(made);
        made = NULL;
    }
    build_free(&again);
    buf_free(&headers);
    buf_free(&options);
    return made;
}

bool build_repeat_needs_scan(const struct build *build)
{
    return build->recipe.stage == STAGE_COMPILE && build->traits.reads_files &&
           build->uncached.reason == REASON_NONE;
}

cl_program build_repeat(const struct build *build, cl_context context, cl_program program)
{
    struct arena arena = {0};
    const struct device_list devices = build_devices(build, &arena);
    cl_program made = devices.count ? repeat_with_files(build, context, program, devices) : NULL;
    if (!made && !program && devices.count && build_repeat_needs_scan(build))
        made = repeat_with_copies(build, context, devices, &arena);
    arena_free(&arena);
    return made;
}
