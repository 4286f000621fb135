#include "catalog/selection.h"

#include "catalog/catalog.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"

/* The name of the files that are chosen together. */
struct group {
    struct digest key;
    uint8_t kind;
};

static struct group group_of(struct digest key, enum item_kind kind)
{
    const bool is_log = kind == ITEM_FAILED || kind == ITEM_UNCACHED;
    return (struct group){key, (uint8_t)(is_log ? kind : ITEM_ENTRY)};
}

static struct span group_span(const struct group *group)
{
    return (struct span){(const char *)group, sizeof *group};
}

/* Locks and temporary files belong to a process that is at work. */
static bool can_be_chosen(enum item_kind kind)
{
    return kind != ITEM_LOCK && kind != ITEM_TEMPORARY;
}

void selection_add(struct selection *selection, struct digest key, enum item_kind kind)
{
    const struct group group = group_of(key, kind);
    if (!map_get(&selection->groups, digest_span(&key)))
        TOOL_PUSH(&selection->keys, key);
    need_memory(map_put(&selection->groups, &tool.arena, digest_span(&key), &tool));
    need_memory(map_put(&selection->groups, &tool.arena, group_span(&group), &tool));
}

bool selection_holds(const struct selection *selection, const struct item *item)
{
    const struct group group = group_of(item->key, item->kind);
    return can_be_chosen(item->kind) && map_get(&selection->groups, group_span(&group));
}

typedef VEC(struct item) item_list;

static bool list_item(const struct item *item, void *data)
{
    item_list *items = data;
    if (can_be_chosen(item->kind))
        TOOL_PUSH(items, (struct item){NULL, item->key, item->kind});
    return true;
}

void selection_add_key(struct selection *selection, const char *key)
{
    const char *prefix = key_prefix(key);
    item_list items = {0};
    struct error error;
    if (!prefix)
        die_usage("'%s' is not a key (see 'clcc ls')", key);
    if (!store_walk(tool_cache_dir(), prefix, list_item, &items, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    VEC_EACH(item, &items) {
        expect_same_key(prefix, items.at[0].key, item->key);
        selection_add(selection, item->key, item->kind);
    }
    if (items.count)
        return;

    stored_list elsewhere = {0};
    catalog_read_all(prefix, &elsewhere);
    if (elsewhere.count)
        die(EXIT_FAILED, "the key %s is in %s, which is only read", prefix, elsewhere.at[0].place);
    die(EXIT_FAILED, "unknown key %s (see 'clcc ls')", prefix);
}

struct removal {
    const struct selection *selection;
    struct trim_result *result;
};

static bool remove_item(const struct item *item, void *data)
{
    const struct removal *removal = data;
    struct file_status status;
    struct error error;
    if (!selection_holds(removal->selection, item) || !file_link_status(item->path, &status))
        return true;
    if (!store_remove(item->path, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    removal->result->removed_files++;
    removal->result->removed_bytes += status.stamp.size;
    return true;
}

/* The jobs go first, so that none brings its entry back. */
void selection_remove(const struct selection *selection, struct trim_result *result)
{
    struct removal removal = {selection, result};
    struct error error;
    if (!store_walk_jobs(tool_cache_dir(), remove_item, &removal, &error) ||
        !store_walk(tool_cache_dir(), "", remove_item, &removal, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
}
