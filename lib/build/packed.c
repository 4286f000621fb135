#include "build/packed.h"

#include "base/record.h"
#include "key/key.h"

/* One pack's record of the name. */
struct listing {
    const struct shelf *shelf;
    struct span record;
};

struct loader {
    struct packed *packed;
    struct arena *arena;
    struct build *build;
    const struct cache *cache;
    const struct packed_request *request;
    VEC(struct listing) listings;
    struct error trouble; /* the first pack or entry that could not be used */
    const char *options;  /* in the form of a pack's */
    const char *driver_options;
};

static void note_trouble(struct loader *loader, const struct error *error)
{
    if (error->fault != FAULT_ABSENT && loader->trouble.fault == FAULT_NONE)
        loader->trouble = *error;
}

/* The first pack that has the name says which program it is. Others may add binaries of that one.
 */
static void find_listings(struct loader *loader)
{
    struct buf record = {0};
    VEC_EACH(shelf, &loader->cache->shelves) {
        struct entry entry;
        struct error error;
        if (!shelf_is_pack(shelf))
            continue;
        if (!shelf_find_packed(shelf, pack_name_id(loader->request->name), PACK_PROGRAM, &entry,
                               &error) ||
            !entry_read(&entry, SECTION_PROGRAM, &record, &error))
            note_trouble(loader, &error);
        else if (loader->listings.count == 0 ||
                 span_equal(record_get(buf_span(&record), "source"),
                            record_get(loader->listings.at->record, "source"))) {
            const char *copy = arena_copy(loader->arena, buf_span(&record));
            if (!loader->arena->failed)
                VEC_PUSH(loader->arena, &loader->listings,
                         (struct listing){shelf, {copy, record.size}});
        }
        entry_close(&entry);
    }
    buf_free(&record);
}

static struct span form_in(const struct loader *loader, const struct listing *listing)
{
    struct cursor cursor = {.rest = listing->record};
    for (struct span form; record_next_named(&cursor, "form", &form);)
        if (span_is(record_get(form, "options"), loader->options))
            return form;
    return span_of("");
}

static bool find_key(const struct loader *loader, struct result *result)
{
    struct span content = {NULL, 0};
    VEC_EACH(listing, &loader->listings) {
        const struct span form = form_in(loader, listing);
        if (form.size && !content.data)
            content = record_get(form, "content");
        if (form.size == 0 || !span_equal(record_get(form, "content"), content))
            continue;
        struct cursor cursor = {.rest = form};
        for (struct span built; record_next_named(&cursor, "build", &built);)
            if (span_is(record_get(built, "target"), digest_hex(result->target->digest).text) &&
                span_is(record_get(built, "driver-options"), loader->driver_options))
                return digest_parse(record_get(built, "key"), &result->key);
    }
    return false;
}

/* The bundle for these options or, for others, the program's only one. NULL when there is none. */
static const struct listing *find_bundle(const struct loader *loader, struct digest *id)
{
    VEC_EACH(listing, &loader->listings)
        if (digest_parse(record_get(form_in(loader, listing), "bundle"), id))
            return listing;
    const struct listing *found = NULL;
    struct span only = span_of("");
    VEC_EACH(listing, &loader->listings) {
        struct cursor cursor = {.rest = listing->record};
        for (struct span form; record_next_named(&cursor, "form", &form);) {
            const struct span bundle = record_get(form, "bundle");
            if (bundle.size && only.size && !span_equal(bundle, only))
                return NULL;
            if (!found && digest_parse(bundle, id)) {
                found = listing;
                only = bundle;
            }
        }
    }
    return found;
}

static bool read_bundle(struct loader *loader, struct recipe *recipe)
{
    struct packed *packed = loader->packed;
    struct digest id;
    struct entry entry = {0};
    struct error error = {.fault = FAULT_ABSENT};
    const struct listing *listing = find_bundle(loader, &id);
    const bool done = listing &&
                      shelf_find_packed(listing->shelf, id, PACK_BUNDLE, &entry, &error) &&
                      entry_read(&entry, SECTION_SOURCE, &packed->source, &error) &&
                      entry_read(&entry, SECTION_HEADERS, &packed->headers, &error) &&
                      entry_read(&entry, SECTION_RECIPE, &packed->recipe, &error);
    entry_close(&entry);
    if (!done)
        note_trouble(loader, &error);
    recipe->source = buf_span(&packed->source);
    recipe->embedded = buf_span(&packed->headers);
    recipe->constants = record_get(buf_span(&packed->recipe), "constants");
    const struct recipe link = recipe_read(buf_span(&packed->recipe), loader->arena);
    if (link.stage != STAGE_LINK)
        return done;
    /* The caller's options are the units'. */
    for (size_t i = 0; i < link.unit_count; i++)
        ((struct recipe *)link.units)[i].options = recipe->options;
    *recipe = link;
    return done && !loader->arena->failed;
}

static void explain_lack(struct loader *loader, const struct result *lacking, struct error *error)
{
    struct buf has = {0};
    const char *why = "";
    VEC_EACH(listing, &loader->listings) {
        struct cursor forms = {.rest = listing->record};
        for (struct span form; record_next_named(&forms, "form", &form);) {
            const char *options = record_text(form, "options");
            why = *why ? why : record_text(form, "no-source");
            struct cursor builds = {.rest = form};
            for (struct span built; record_next_named(&builds, "build", &built);)
                buf_printf(&has, "%s%s (driver %s, target %.12s%s%s)", has.size ? ", " : "",
                           record_text(built, "device"), record_text(built, "driver"),
                           record_text(built, "target"), *options ? ", options " : "", options);
        }
    }
    const struct target *target = lacking->target;
    fail(error, FAULT_ABSENT,
         "%s has no binary of %s for %s (driver %s, target %.12s%s%s), and no source to build: %s. "
         "It has %s",
         loader->listings.at->shelf->path, loader->request->name, target->device_name,
         target->driver_version, digest_hex(target->digest).text,
         *loader->options ? ", options " : "", loader->options,
         *why ? why : "its headers differ with the options",
         has.size ? buf_text(&has) : "no binaries");
    buf_free(&has);
}

/* Gives each result the key of its packed entry. Returns one that has none, or NULL. */
static const struct result *take_keys(struct loader *loader)
{
    struct build *build = loader->build;
    const struct span fields = buf_span(&build->results.at[0]->key_fields);
    loader->options = key_options_text(loader->arena, fields, "option");
    loader->driver_options = key_options_text(loader->arena, fields, "driver-option");
    /* A folder from the driver's variables could shadow a header, and no scan would tell. */
    VEC_EACH(item, &build->options.items)
        if (item->from_driver && item->kind == OPTION_FOLDER)
            return build->results.at[0];
    VEC_EACH(result, &build->results)
        if (!find_key(loader, *result))
            return *result;
    return NULL;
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
    const char *options = build->option_text;
    struct span link_options;
    VEC_EACH(listing, &loader->listings)
        if (record_next_named(&(struct cursor){.rest = form_in(loader, listing)}, "link-options",
                              &link_options))
            options = link_options.data;
    if (options != build->option_text) {
        build->option_text = options;
        build->options.items.count = 0;
    }
    cl_program program = build_load(build, loader->request->context, status);
    VEC_EACH(each, &build->results) {
        const struct result *result = *each;
        if (!program && result->outcome != OUTCOME_HIT && loader->trouble.fault == FAULT_NONE)
            fail(&loader->trouble,
                 result->cause.reason == REASON_DAMAGED ? FAULT_CORRUPT : FAULT_INVALID, "%s",
                 result->cause.text);
    }
    return program;
}

static bool plan(struct loader *loader, const struct recipe *recipe, cl_int *status,
                 struct error *error)
{
    build_free(loader->build);
    *status = build_plan(loader->build, loader->cache, recipe, loader->request->devices, NULL);
    return *status == CL_SUCCESS || fail(error, FAULT_INVALID, "a device cannot be examined: %s",
                                         opencl_error_name(*status));
}

static cl_program build_bundle(struct loader *loader, cl_int *status)
{
    struct build *build = loader->build;
    VEC_EACH(result, &build->results)
        if (loader->trouble.fault == FAULT_CORRUPT)
            because(&(*result)->cause, REASON_DAMAGED, "%s", loader->trouble.text);
        else
            because(&(*result)->cause, REASON_ABSENT,
                    "%s has no usable binary of %s for this device and these options",
                    loader->listings.at->shelf->path, loader->request->name);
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
    cl_program program =
        lacking ? NULL : load_binaries(loader, find_bundle(loader, &unused) != NULL, status);
    if (program)
        return program;
    if (read_bundle(loader, &recipe))
        return plan(loader, &recipe, status, error) ? build_bundle(loader, status) : NULL;

    *status = CL_INVALID_BINARY;
    if (loader->trouble.fault == FAULT_NONE)
        explain_lack(loader, lacking ? lacking : build->results.at[0], error);
    else
        fail(error, loader->trouble.fault, "%s cannot be loaded: %.900s", loader->request->name,
             loader->trouble.text);
    return NULL;
}

cl_program packed_load(struct packed *packed, struct build *build, const struct cache *cache,
                       const struct packed_request *request, cl_int *status, struct error *error)
{
    struct loader loader = {packed, &packed->arena, build, cache, request, .options = ""};
    find_listings(&loader);
    if (packed->arena.failed || loader.trouble.fault == FAULT_MEMORY) {
        *status = CL_OUT_OF_HOST_MEMORY;
        fail_memory(error);
        return NULL;
    }
    if (loader.listings.count)
        return load(&loader, status, error);

    const bool troubled = loader.trouble.fault != FAULT_NONE;
    *status = troubled ? CL_INVALID_BINARY : CL_INVALID_VALUE;
    fail(error, FAULT_ABSENT, "no pack holds a program called %s%s%.700s", request->name,
         troubled ? ": " : " (packs are added to a cache, or listed in CLCC_PATH)",
         loader.trouble.text);
    return NULL;
}

void packed_free(struct packed *packed)
{
    buf_free(&packed->source);
    buf_free(&packed->headers);
    buf_free(&packed->recipe);
    arena_free(&packed->arena);
}
