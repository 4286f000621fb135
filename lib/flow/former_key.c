#include "flow/former_key.h"

#include "key/key.h"

static bool has_quoted_folder(const struct options *options)
{
    VEC_EACH(item, &options->items)
        if (item->kind == OPTION_FOLDER && item->folder == FOLDER_QUOTED)
            return true;
    return false;
}

/* The folders that the driver read as they were typed all stayed in the key. */
static struct options former_options(struct build *build)
{
    struct options former = build->options;
    former.items.count = former.items.capacity = 0;
    former.items.at = NULL;
    VEC_EACH(each, &build->options.items) {
        struct option_item item = *each;
        if (item.folder == FOLDER_QUOTED &&
            (item.from_driver || recipe_has_verbatim_options(&build->recipe)))
            item.folder = FOLDER_AWKWARD;
        VEC_PUSH(&build->arena, &former.items, item);
    }
    return former;
}

void former_key_write_recipe(struct buf *fields, struct build *build)
{
    const bool had_mark = build->scan.input.source.size != build->recipe.source.size;
    if (build->uncached.reason != REASON_NONE ||
        !(had_mark || has_quoted_folder(&build->options) || key_has_paths(&build->scan)))
        return;

    const char *stage = stage_name(build->recipe.stage);
    const struct options options = former_options(build);
    if (!had_mark) {
        struct scan same_files = build->scan;
        same_files.input.options = &options;
        key_write_recipe(fields, stage, &same_files, build->directory);
        return;
    }
    struct scan scan = {0};
    struct scan_input input = build->scan.input;
    struct cause unused;
    input.source = build->recipe.source;
    input.options = &options;
    input.headers = scan_headers(&build->scan);
    if (scan_run(&scan, &input, &unused))
        key_write_recipe(fields, stage, &scan, build->directory);
    scan_free(&scan);
}

bool result_has_key(const struct result *result, struct digest key)
{
    return digest_equal(result->key, key) ||
           (result->former_fields.size && digest_equal(result->former_key, key));
}

bool result_take_key(struct result *result, struct digest key)
{
    if (!result_has_key(result, key))
        return false;
    if (digest_equal(result->key, key))
        return true;
    buf_free(&result->key_fields);
    result->key = key;
    result->key_fields = result->former_fields;
    result->former_fields = (struct buf){0};
    return true;
}
