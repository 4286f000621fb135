#include "backend/driver/recorded_paths.h"

#include "cli/tool.h"

const char *recorded_way_to_root(struct arena *arena, const char *directory)
{
    const char *way = "../" RECORDED_ROOT;
    for (; *directory; directory++)
        if (*directory == '/')
            way = arena_printf(arena, "../%s", way);
    return way;
}

static const char *without(struct build *build, const char *text, const char *way)
{
    struct buf copy = {0};
    buf_add_text(&copy, text ? text : "");
    buf_replace(&copy, way, "");
    text = text ? arena_copy(&build->arena, buf_span(&copy)) : NULL;
    need_memory(!copy.failed && !build->arena.failed);
    buf_free(&copy);
    return text;
}

void recorded_paths_restore(struct build *build)
{
    const char *mark = strstr(build->directory, "/" RECORDED_ROOT);
    if (!mark)
        return;
    const char *original = mark + strlen("/" RECORDED_ROOT);
    const char *root = arena_copy(&build->arena, span_between(build->directory, original));
    const char *way = recorded_way_to_root(&build->arena, original);
    build->directory = *original ? original : "/";
    struct recipe *units = (struct recipe *)build->recipe.units;
    for (size_t i = 0; i < build->recipe.unit_count; i++)
        units[i].file = without(build, units[i].file, way);
    build->recipe.file = without(build, build->recipe.file, way);
    build->recipe.options = without(build, build->recipe.options, way);
    VEC_EACH(node, &build->scan.nodes)
        VEC_EACH(edge, &(*node)->edges)
            VEC_EACH(candidate, &edge->candidates)
                candidate->path = without(build, candidate->path, way);

    struct result *result = build->results.at[0];
    buf_replace(&result->product.log, way, "");
    buf_replace(&result->product.log, root, "");
    if (result->outcome == OUTCOME_MISS && span_find(buf_span(&result->key_fields), RECORDED_ROOT))
        result_uncached(result, cause_of(REASON_UNREADABLE_INCLUDE,
                                         "on this driver, the place of its headers is part of its "
                                         "key, so the stored copies will not do"));
}
