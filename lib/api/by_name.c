/* clcc_load. */
#include "api/api.h"

#include "base/record.h"
#include "pack/program_index.h"
#include "serve/serve.h"

struct loader {
    clcc_report *report;
    struct build_request request;
    struct serving serving;
    struct program_index index;
    struct error declined; /* why the portable entries do not serve */
};

static bool read_bundle(struct loader *loader, struct recipe *recipe)
{
    clcc_report *report = loader->report;
    struct digest id;
    struct entry entry = {0};
    struct error error = {.fault = FAULT_ABSENT};
    const struct listing *listing = program_index_bundle(&loader->index, &id);
    const bool done = listing &&
                      location_find_packed(listing->location, id, PACK_BUNDLE, &entry, &error) &&
                      entry_read(&entry, SECTION_SOURCE, &report->source, &error) &&
                      entry_read(&entry, SECTION_HEADERS, &report->headers, &error) &&
                      entry_read(&entry, SECTION_RECIPE, &report->recipe, &error);
    entry_close(&entry);
    if (!done)
        program_index_note_trouble(&loader->index, &error);
    recipe->source = buf_span(&report->source);
    recipe->embedded = buf_span(&report->headers);
    recipe->constants = record_get(buf_span(&report->recipe), "constants");
    const struct recipe link = recipe_read(buf_span(&report->recipe), loader->index.arena);
    if (link.stage != STAGE_LINK)
        return done;
    /* The caller's options are meant for the units. */
    for (size_t i = 0; i < link.unit_count; i++)
        ((struct recipe *)link.units)[i].options = recipe->options;
    *recipe = link;
    return done && !loader->index.arena->failed;
}

static cl_program load_packed_binaries(struct loader *loader, cl_int *status)
{
    struct build *build = &loader->report->build;
    cl_program program = serve_without_compiler(build, &loader->serving, status);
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

static const char *why_not_portable(const struct loader *loader, const char *opening)
{
    return loader->declined.fault == FAULT_NONE
               ? ""
               : arena_printf(loader->index.arena, "%s%s", opening, loader->declined.text);
}

/* Builds what the packs have in the place of a binary. */
static cl_program build_packed_source(struct loader *loader, cl_int *status)
{
    struct build *build = &loader->report->build;
    build_free(build);
    *status = build_plan(build, &loader->request);
    if (!report_is_planned(loader->report, *status))
        return NULL;
    build_recall_search(
        build,
        loader->index.trouble.fault == FAULT_CORRUPT
            ? cause_of(REASON_DAMAGED, "%s", loader->index.trouble.text)
            : cause_of(REASON_ABSENT,
                       "%s has no usable binary of %s for this device and these options%s",
                       loader->index.listings.at->location->path, loader->index.name,
                       why_not_portable(loader, ": ")),
        false, false);
    return serve_build(build, &loader->serving, status);
}

static cl_program load_listed(struct loader *loader, cl_int *status)
{
    clcc_report *report = loader->report;
    struct build *build = &report->build;
    struct recipe *recipe = &loader->request.recipe;
    struct error *error = &report->error;
    const char *options = recipe->options;
    const struct result *lacking = NULL;
    *status = build_plan_packed(build, &loader->request, &loader->index, &lacking);
    if (!report_is_planned(report, *status))
        return NULL;
    cl_program program =
        lacking && build->plan->offers.count == 0 ? NULL : load_packed_binaries(loader, status);
    if (program)
        return program;
    if (read_bundle(loader, recipe))
        return build_packed_source(loader, status);

    struct error why = {0};
    if (build_find_module(build, &report->source, &why)) {
        const char *link_options = program_index_link_options(&loader->index);
        *recipe =
            (struct recipe){buf_span(&report->source),
                            .options = link_options ? link_options : options, .door = DOOR_LIBRARY};
        return build_packed_source(loader, status);
    }

    *status = CL_INVALID_BINARY;
    if (loader->index.trouble.fault == FAULT_NONE && loader->declined.fault != FAULT_NONE)
        fail(error, FAULT_ABSENT, "%s cannot be loaded: its pack has no source%s%s%.300s",
             loader->index.name, why_not_portable(loader, ", and "),
             why.fault == FAULT_NONE ? "" : "; ", why.text);
    else if (loader->index.trouble.fault == FAULT_NONE)
        program_index_explain(&loader->index, (lacking ? lacking : build->results.at[0])->target,
                              error);
    else
        fail(error, loader->index.trouble.fault, "%s cannot be loaded: %.900s", loader->index.name,
             loader->index.trouble.text);
    return NULL;
}

cl_program load_by_name(clcc_report *report, const char *name, cl_context context,
                        const struct build_request *request, cl_int *status)
{
    struct error *error = &report->error;
    struct loader loader = {
        report, *request, {.context = context}, .index = {&report->arena, name, .options = ""}};
    program_index_read(&loader.index, request->cache);
    if (report->arena.failed || loader.index.trouble.fault == FAULT_MEMORY) {
        *status = CL_OUT_OF_HOST_MEMORY;
        fail_memory(error);
        return NULL;
    }
    if (loader.index.listings.count)
        return load_listed(&loader, status);

    const bool troubled = loader.index.trouble.fault != FAULT_NONE;
    *status = troubled ? CL_INVALID_BINARY : CL_INVALID_VALUE;
    fail(error, FAULT_ABSENT, "no pack holds a program called %s%s%.700s", name,
         troubled ? ": " : " (packs are added to a cache, or listed in CLCC_PATH)",
         loader.index.trouble.text);
    return NULL;
}
