/* Plans FILE for the target that an entry records, with no device and no driver, and prints the key
 * and the outcome of its look-up.
 * usage: from_record KEY FILE */
#include <stdio.h>
#include <stdlib.h>

#include "base/record.h"
#include "flow/build.h"
#include "key/recipe.h"
#include "vendor/registry.h"

static bool plan_and_find(const struct cache *cache, const struct sections *entry, const char *file)
{
    struct target target = {0};
    struct buf source = {0};
    struct build build = {0};
    const struct vendor *vendor =
        vendor_named(record_text(buf_span(&entry->at[SECTION_META]), "vendor"));
    const bool done = target_from_record(&target, buf_span(&entry->at[SECTION_TARGET]), vendor) &&
                      source_read(file, false, &source, NULL) &&
                      build_plan(&build, &(struct build_request){cache,
                                                                 {buf_span(&source), .file = file},
                                                                 .target = &target}) == CL_SUCCESS;
    if (done) {
        build_find(&build, FIND_REMOTE);
        const struct result *result = build.results.at[0];
        printf("%s %s\n", digest_hex(result->key).text, outcome_name(result->outcome));
    }
    build_free(&build);
    buf_free(&source);
    target_free(&target);
    return done;
}

int main(int argc, char **argv)
{
    struct cache cache;
    struct sections entry = {0};
    struct digest key;
    const bool done = cache_open(&cache, &(struct cache_request){0}) && argc == 3 &&
                      digest_parse(span_of(argv[1]), &key) &&
                      location_read_entry(cache.locations.at, key, &entry) &&
                      plan_and_find(&cache, &entry, argv[2]);
    sections_free(&entry);
    cache_close(&cache);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
