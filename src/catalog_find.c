/* From a command's FILE|KEY operand to the records that it means. */
#include "catalog.h"

#include <unistd.h>

#include "base/path.h"
#include "build/source.h"
#include "print.h"
#include "tool.h"

static bool is_wanted(const struct stored *stored, const struct catalog_query *query)
{
    return (query->which != FIND_FAILED || stored->kind == ITEM_FAILED) &&
           stored_is_for(stored, query->devices);
}

static const char *kind_of_build(const struct catalog_query *query)
{
    return tool_printf("%sbuild%s", query->which == FIND_FAILED ? "failed " : "",
                       query->devices->count ? " for that device" : "");
}

/* Of the wanted records, the one last used on each device. */
static stored_list latest_per_device(stored_list *all, const struct catalog_query *query)
{
    stored_list latest = {0};
    catalog_sort_by_use(all);
    VEC_EACH(stored, all) {
        bool seen = false;
        VEC_EACH(earlier, &latest)
            seen |= strcmp(earlier->meta.device, stored->meta.device) == 0 &&
                    strcmp(earlier->meta.platform, stored->meta.platform) == 0;
        if (!seen && is_wanted(stored, query))
            TOOL_PUSH(&latest, *stored);
    }
    return latest;
}

bool is_key_operand(const char *operand)
{
    const size_t size = strlen(operand);
    return size && size <= DIGEST_DIGITS && strspn(operand, "0123456789abcdefABCDEF") == size &&
           access(operand, F_OK) != 0;
}

static stored_list find_key(const struct catalog_query *query)
{
    char prefix[DIGEST_DIGITS + 1] = "";
    for (size_t i = 0; query->operand[i]; i++)
        prefix[i] = to_lower(query->operand[i]);
    stored_list all = {0};
    const size_t damaged = catalog_read_all(prefix, &all);
    if (all.count == 0 && damaged)
        die(EXIT_FAILED, "the entry with key %s is damaged (see 'clcc verify')", prefix);
    if (all.count == 0)
        die(EXIT_FAILED, "unknown key %s (see 'clcc ls')", prefix);

    /* A record of failure never hides a good entry. */
    stored_list best = {0};
    VEC_EACH(stored, &all) {
        if (!digest_equal(stored->key, all.at[0].key))
            die(EXIT_FAILED, "the key %s is ambiguous: it starts %s and %s", prefix,
                digest_hex(all.at[0].key).text, digest_hex(stored->key).text);
        if (is_wanted(stored, query) && (best.count == 0 || stored->kind < best.at->kind))
            best = (stored_list){stored, 1, 1};
    }
    if (best.count == 0)
        die(EXIT_FAILED, "no %s has the key %s", kind_of_build(query), prefix);
    return best;
}

/* By path, or else by content: a hit leaves no record of the path that it was asked by. */
static stored_list find_file(const struct catalog_query *query)
{
    const char *path = path_absolute(&tool.arena, query->operand);
    struct buf source = {0};
    struct error error;
    const bool readable = source_read(query->operand, false, &source, &error);
    const char *digest =
        readable ? tool_printf("%s", digest_hex(digest_of(buf_span(&source))).text) : "none";
    buf_free(&source);

    stored_list all = {0};
    stored_list by_path = {0};
    stored_list by_either = {0};
    bool path_is_current = false;
    catalog_read_all("", &all);
    VEC_EACH(stored, &all) {
        const bool same_text = strcmp(stored->meta.source, digest) == 0;
        const bool same_path = strcmp(path_leaf(stored->meta.name), path_leaf(path)) == 0 &&
                               strcmp(stored_file(stored), path) == 0;
        path_is_current |= same_path && same_text && is_wanted(stored, query);
        if (same_path)
            TOOL_PUSH(&by_path, *stored);
        if (same_path || same_text)
            TOOL_PUSH(&by_either, *stored);
    }

    const stored_list latest = latest_per_device(path_is_current ? &by_path : &by_either, query);
    if (latest.count == 0 && !readable)
        die(EXIT_FAILED, "%s", error.text);
    if (latest.count == 0)
        die(EXIT_FAILED, "the cache has no %s of %s", kind_of_build(query), query->operand);
    return latest;
}

static stored_list find_latest(const struct catalog_query *query)
{
    static const enum outcome least[] = {
        [FIND_ANY] = OUTCOME_HIT, [FIND_FAILED] = OUTCOME_FAILED, [FIND_COMPILED] = OUTCOME_MISS};
    const event_list events = catalog_events();
    stored_list latest = {0};
    uint64_t time_ns = 0;
    VEC_EACH(event, &events) {
        struct stored stored;
        if (latest.count && event->time_ns != time_ns)
            break;
        if (event->outcome >= least[query->which] &&
            catalog_get(event->key, kind_for_outcome(event->outcome, event->reason), &stored) &&
            is_wanted(&stored, query)) {
            TOOL_PUSH(&latest, stored);
            time_ns = event->time_ns;
        }
    }
    /* The journal may have been zeroed, or summed up. */
    if (latest.count == 0) {
        stored_list all = {0};
        catalog_read(tool_cache_dir(), "", &all);
        latest = latest_per_device(&all, query);
        latest.count = latest.count > 0;
    }
    if (latest.count == 0)
        die(EXIT_FAILED, "the cache has no %s", kind_of_build(query));
    return latest;
}

stored_list catalog_find(const struct catalog_query *query)
{
    if (!query->operand)
        return find_latest(query);
    return is_key_operand(query->operand) ? find_key(query) : find_file(query);
}
