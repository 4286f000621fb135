#include "flow/load_by_name.h"

#include "base/record.h"
#include "flow/portable.h"
#include "flow/run.h"
#include "key/key.h"
#include "pack/program_index.h"

struct loader {
    struct packed *packed;
    struct arena *arena;
    struct build *build;
    const struct cache *cache;
    const struct packed_request *request;
    struct program_index index;
    struct error declined; /* why the portable entries do not serve */
};

static bool read_bundle(struct loader *loader, struct recipe *recipe)
{
    struct packed *packed = loader->packed;
    struct digest id;
    struct entry entry = {0};
    struct error error = {.fault = FAULT_ABSENT};
    const struct listing *listing = program_index_bundle(&loader->index, &id);
    const bool done = listing &&
                      location_find_packed(listing->location, id, PACK_BUNDLE, &entry, &error) &&
                      entry_read(&entry, SECTION_SOURCE, &packed->source, &error) &&
                      entry_read(&entry, SECTION_HEADERS, &packed->headers, &error) &&
                      entry_read(&entry, SECTION_RECIPE, &packed->recipe, &error);
    entry_close(&entry);
    if (!done)
        program_index_note_trouble(&loader->index, &error);
    recipe->source = buf_span(&packed->source);
    recipe->embedded = buf_span(&packed->headers);
    recipe->constants = record_get(buf_span(&packed->recipe), "constants");
    const struct recipe link = recipe_read(buf_span(&packed->recipe), loader->arena);
    if (link.stage != STAGE_LINK)
        return done;
    /* The caller's options are meant for the units. */
    for (size_t i = 0; i < link.unit_count; i++)
        ((struct recipe *)link.units)[i].options = recipe->options;
    *recipe = link;
    return done && !loader->arena->failed;
}

/* Gives each result the key of its packed entry, and the build the program's offers. It returns a
 * result that has no entry of its own, or NULL. */
static const struct result *take_keys(struct loader *loader)
{
    struct build *build = loader->build;
    const struct span fields = buf_span(&build->results.at[0]->key_fields);
    const struct result *lacking = NULL;
    loader->index.options = key_options_text(loader->arena, fields, "option");
    loader->index.driver_options = key_options_text(loader->arena, fields, "driver-option");
    build->offers.count = 0;
    /* A folder from the driver's variables could shadow a header, and no scan would tell. */
    VEC_EACH(item, &build->options.items)
        if (item->from_driver && item->kind == OPTION_FOLDER)
            return build->results.at[0];

    struct span ids = span_of(program_index_offers(&loader->index));
    struct digest id;
    for (struct span word; span_split(&ids, ' ', &word);)
        if (digest_parse(word, &id))
            VEC_PUSH(&build->arena, &build->offers, id);
    VEC_EACH(each, &build->results) {
        struct result *result = *each;
        if (program_index_key(
                &loader->index, result->target->digest,
                query_device_number(result->device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE),
                &result->key))
            continue;
        /* Its key is that of an empty source, which must not be found, here or at the remote. */
        result->key = (struct digest){0};
        result->search.was_asked_for = true;
        lacking = lacking ? lacking : result;
    }
    return lacking;
}

static cl_program load_binaries(struct loader *loader, bool has_source, cl_int *status)
{
    struct build *build = loader->build;
    /* A pack is the application's own data, so it serves even where caching is off. */
    if (!has_source && build->uncached.reason == REASON_DISABLED && !build->options.unknown) {
        build->uncached.reason = REASON_NONE;
        VEC_EACH(result, &build->results)
            target_is_certain((*result)->target, &build->uncached);
    }
    build->sourceless = !has_source;
    /* A linked program is loaded with the options of its link. */
    const char *options = program_index_link_options(&loader->index);
    if (options) {
        build->option_text = options;
        build->options.items.count = 0;
    }
    cl_program program = build_load(build, loader->request->context, status);
    VEC_EACH(each, &build->results) {
        const struct result *result = *each;
        const bool had_entry = !digest_equal(result->key, (struct digest){0});
        if (!had_entry && loader->declined.fault == FAULT_NONE)
            loader->declined = result->search.declined;
        if (!program && had_entry && result->outcome != OUTCOME_HIT &&
            loader->index.trouble.fault == FAULT_NONE)
            fail(&loader->index.trouble,
                 result->cause.reason == REASON_DAMAGED ? FAULT_CORRUPT : FAULT_INVALID, "%s",
                 result->cause.text);
    }
    return program;
}

static bool plan(struct loader *loader, const struct recipe *recipe, cl_int *status,
                 struct error *error)
{
    build_free(loader->build);
    *status = build_plan(loader->build, loader->cache, &policy_of_library, recipe,
                         loader->request->devices, NULL);
    return *status == CL_SUCCESS || fail(error, FAULT_INVALID, "a device cannot be examined: %s",
                                         opencl_error_name(*status));
}

static const char *why_not_portable(const struct loader *loader, const char *opening)
{
    return loader->declined.fault == FAULT_NONE
               ? ""
               : arena_printf(loader->arena, "%s%s", opening, loader->declined.text);
}

static cl_program build_bundle(struct loader *loader, cl_int *status)
{
    struct build *build = loader->build;
    VEC_EACH(result, &build->results)
        if (loader->index.trouble.fault == FAULT_CORRUPT)
            because(&(*result)->cause, REASON_DAMAGED, "%s", loader->index.trouble.text);
        else
            because(&(*result)->cause, REASON_ABSENT,
                    "%s has no usable binary of %s for this device and these options%s",
                    loader->index.listings.at->location->path, loader->request->name,
                    why_not_portable(loader, ": "));
    return build_run(build, loader->request->context, status);
}

static cl_program load(struct loader *loader, cl_int *status, struct error *error)
{
    struct build *build = loader->build;
    struct recipe recipe = {span_of(""), .options = loader->request->options, .door = DOOR_LIBRARY};
    if (!plan(loader, &recipe, status, error))
        return NULL;

    struct digest unused;
    const struct result *lacking = take_keys(loader);
    const bool has_source = program_index_bundle(&loader->index, &unused) != NULL;
    cl_program program =
        lacking && build->offers.count == 0 ? NULL : load_binaries(loader, has_source, status);
    if (program)
        return program;
    if (read_bundle(loader, &recipe))
        return plan(loader, &recipe, status, error) ? build_bundle(loader, status) : NULL;

    struct error why = {0};
    if (portable_find_module(build, &loader->packed->source, &why)) {
        const char *link_options = program_index_link_options(&loader->index);
        recipe = (struct recipe){buf_span(&loader->packed->source),
                                 .options = link_options ? link_options : loader->request->options,
                                 .door = DOOR_LIBRARY};
        return plan(loader, &recipe, status, error) ? build_bundle(loader, status) : NULL;
    }

    *status = CL_INVALID_BINARY;
    if (loader->index.trouble.fault == FAULT_NONE && loader->declined.fault != FAULT_NONE)
        fail(error, FAULT_ABSENT, "%s cannot be loaded: its pack has no source%s%s%.300s",
             loader->request->name, why_not_portable(loader, ", and "),
             why.fault == FAULT_NONE ? "" : "; ", why.text);
    else if (loader->index.trouble.fault == FAULT_NONE)
        program_index_explain(&loader->index, (lacking ? lacking : build->results.at[0])->target,
                              error);
    else
        fail(error, loader->index.trouble.fault, "%s cannot be loaded: %.900s",
             loader->request->name, loader->index.trouble.text);
    return NULL;
}

cl_program packed_load(struct packed *packed, struct build *build, const struct cache *cache,
                       const struct packed_request *request, cl_int *status, struct error *error)
{
    struct loader loader = {packed,  &packed->arena,
                            build,   cache,
                            request, .index = {&packed->arena, request->name, .options = ""}};
    program_index_read(&loader.index, cache);
    if (packed->arena.failed || loader.index.trouble.fault == FAULT_MEMORY) {
        *status = CL_OUT_OF_HOST_MEMORY;
        fail_memory(error);
        return NULL;
    }
    if (loader.index.listings.count)
        return load(&loader, status, error);

    const bool troubled = loader.index.trouble.fault != FAULT_NONE;
    *status = troubled ? CL_INVALID_BINARY : CL_INVALID_VALUE;
    fail(error, FAULT_ABSENT, "no pack holds a program called %s%s%.700s", request->name,
         troubled ? ": " : " (packs are added to a cache, or listed in CLCC_PATH)",
         loader.index.trouble.text);
    return NULL;
}

void packed_free(struct packed *packed)
{
    buf_free(&packed->source);
    buf_free(&packed->headers);
    buf_free(&packed->recipe);
    arena_free(&packed->arena);
}
