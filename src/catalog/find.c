/* Finds the records that a command's FILE or KEY operand stands for. */

#include "base/path.h"
#include "base/words.h"
#include "catalog/catalog.h"
#include "catalog/events.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "key/options.h"
#include "key/recipe.h"
#include "os/folder.h"

/* Gives the options without the folders, as a list of words. */
static struct span option_words(const char *text)
{
    struct options options = {0};
    struct buf words = {0};
    options_parse(&options, &tool.arena, text, false);
    VEC_EACH(item, &options.items)
        if (item->kind != OPTION_FOLDER && item->kind != OPTION_SEPARATOR)
            words_add(&words, span_of(tool_printf("%d%s", (int)item->kind, item->value)));
    return tool_keep(&words);
}

static bool is_wanted(const struct stored *stored, const struct catalog_query *query)
{
    return (!query->options ||
            words_cover(option_words(stored->meta.options), option_words(query->options))) &&
           (query->which != FIND_FAILED || stored->kind == ITEM_FAILED) &&
           stored_is_for(stored, query->devices);
}

static const char *kind_of_build(const struct catalog_query *query)
{
    return tool_printf("%sbuild%s%s%s", query->which == FIND_FAILED ? "failed " : "",
                       query->options ? tool_printf(" with %s", query->options) : "",
                       query->application ? tool_printf(" by '%s'", query->application) : "",
                       query->devices->count ? " for that device" : "");
}

/* Gives, for each device, the wanted record that was used last. */
static stored_list latest_per_device(stored_list *all, const struct catalog_query *query)
{
    stored_list latest = {0};
    catalog_sort_by_use(all);
    VEC_EACH(stored, all) {
        bool seen = false;
        VEC_EACH(earlier, &latest)
            seen |= strcmp(earlier->meta.device, stored->meta.device) == 0 &&
                    strcmp(earlier->meta.platform, stored->meta.platform) == 0;
        if (!seen && is_wanted(stored, query) &&
            application_matches(stored->meta.application, query->application))
            TOOL_PUSH(&latest, *stored);
    }
    return latest;
}

const char *key_prefix(const char *text)
{
    const size_t size = strlen(text);
    if (size == 0 || size > DIGEST_DIGITS || strspn(text, "0123456789abcdefABCDEF") != size)
        return NULL;
    char *prefix = tool_alloc(size + 1);
    for (size_t i = 0; i < size; i++)
        prefix[i] = to_lower(text[i]);
    return prefix;
}

bool is_key_operand(const char *operand)
{
    return key_prefix(operand) && !file_exists(operand);
}

void expect_same_key(const char *prefix, struct digest first, struct digest second)
{
    if (!digest_equal(first, second))
        die(EXIT_FAILED, "the key %s is ambiguous: it starts %s and %s", prefix,
            digest_hex(first).text, digest_hex(second).text);
}

static stored_list find_key(const struct catalog_query *query)
{
    const char *prefix = key_prefix(query->operand);
    stored_list all = {0};
    const size_t damaged = catalog_read_all(prefix, &all);
    if (all.count == 0 && damaged)
        die(EXIT_FAILED, "the entry with key %s is damaged (see 'clcc verify')", prefix);
    if (all.count == 0)
        die(EXIT_FAILED, "unknown key %s (see 'clcc ls')", prefix);

    /* A record of failure never hides a good entry. */
    stored_list best = {0};
    VEC_EACH(stored, &all) {
        expect_same_key(prefix, all.at[0].key, stored->key);
        if (is_wanted(stored, query) && (best.count == 0 || stored->kind < best.at->kind))
            best = (stored_list){stored, 1, 1};
    }
    if (best.count == 0)
        die(EXIT_FAILED, "no %s has the key %s", kind_of_build(query), prefix);
    return best;
}

/* Looks by path, or else by content. A hit does not record the path under which it was asked for,
 * so the entry may know the file by another path. */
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
    const event_list events = events_read(query->application);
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
    /* The journal may tell nothing, because it has been zeroed or its old events have been summed
     * up. */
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

stored_list catalog_find_packed(const struct catalog_query *query)
{
    stored_list all = {0};
    stored_list wanted = {0};
    catalog_read(query->operand, "", &all);
    VEC_EACH(stored, &all)
        if (is_wanted(stored, query))
            TOOL_PUSH(&wanted, *stored);
    return wanted;
}
