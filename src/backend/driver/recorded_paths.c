#include "backend/driver/recorded_paths.h"

#include "base/record.h"
#include "cli/tool.h"

const char *recorded_way_to_root(struct arena *arena, const char *directory)
{
    const char *way = "../" RECORDED_ROOT;
    for (; *directory; directory++)
        if (*directory == '/')
            way = arena_printf(arena, "../%s", way);
    return way;
}

/* Returns what follows the root in a directory, or NULL if that is no copy. */
static const char *original_of(const char *directory)
{
    const char *mark = strstr(directory, "/" RECORDED_ROOT);
    return mark ? mark + strlen("/" RECORDED_ROOT) : NULL;
}

void recorded_paths_restore(const struct plan *plan, struct result *result)
{
    const char *original = original_of(plan->directory);
    if (!original)
        return;
    buf_replace(&result->product.log, recorded_way_to_root(&tool.arena, original), "");
    buf_replace(&result->product.log,
                arena_copy(&tool.arena, span_between(plan->directory, original)), "");
    if (result->outcome == OUTCOME_MISS && span_find(result->key_fields, RECORDED_ROOT))
        result_uncached(result, cause_of(REASON_UNREADABLE_INCLUDE,
                                         "on this driver, the place of its headers is part of its "
                                         "key, so the stored copies will not do"));
}

static void shorten_field(struct buf *record, const char *name, const char *way)
{
    struct buf value = {0};
    buf_set(&value, record_get(buf_span(record), name));
    buf_replace(&value, way, "");
    need_memory(!value.failed);
    if (value.size)
        record_set(record, name, buf_span(&value));
    buf_free(&value);
}

void recorded_paths_edit(struct entry_content *content, struct arena *arena)
{
    const char *original = original_of(record_text(content->section[SECTION_META], "directory"));
    if (!original)
        return;
    const char *way = recorded_way_to_root(arena, original);
    struct buf record = {0};
    struct buf include = {0};
    buf_set(&record, content->section[SECTION_META]);
    record_set(&record, "directory", span_of(*original ? original : "/"));
    shorten_field(&record, "name", way);
    shorten_field(&record, "options", way);
    shorten_field(&record, "inputs", way);
    content->section[SECTION_META] = tool_keep(&record);

    struct cursor cursor = {.rest = content->section[SECTION_INCLUDES]};
    for (struct span each; record_next_named(&cursor, "include", &each);) {
        buf_set(&include, each);
        shorten_field(&include, "path", way);
        record_add_buf(&record, "include", &include);
    }
    buf_free(&include);
    content->section[SECTION_INCLUDES] = tool_keep(&record);
}
