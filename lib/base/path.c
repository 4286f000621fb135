#include "base/path.h"

#include <limits.h>
#include <unistd.h>

const char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy(arena, span_between(path, slash));
}

const char *path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_join(struct arena *arena, const char *folder, struct span name)
{
    const struct span start = span_of(folder);
    if (span_starts(name, "/") || start.size == 0 || span_is(start, "."))
        return arena_copy(arena, name);
    char *joined = arena_reserve(arena, start.size + name.size + 2);
    if (!joined)
        return "";
    char *end = mempcpy(joined, start.data, start.size);
    if (!span_ends(start, "/"))
        *end++ = '/';
    end = mempcpy(end, name.data, name.size);
    *end = '\0';
    return joined;
}

const char *path_tidy(struct arena *arena, const char *path)
{
    struct span rest = span_of(path);
    char *tidy = arena_alloc(arena, rest.size + 1);
    if (!tidy)
        return "";
    char *end = tidy;
    for (struct span step; span_split(&rest, '/', &step);) {
        if (step.size == 0 || span_is(step, "."))
            continue;
        if (end != tidy || path[0] == '/')
            *end++ = '/';
        end = mempcpy(end, step.data, step.size);
    }
    if (end == tidy)
        return path[0] == '/' ? "/" : ".";
    return tidy;
}

const char *path_current(struct arena *arena)
{
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? arena_copy(arena, span_of(path)) : "";
}

const char *path_absolute(struct arena *arena, const char *path)
{
    if (path[0] != '/')
        path = path_join(arena, path_current(arena), span_of(path));
    return path_tidy(arena, path);
}

const char *path_between(struct arena *arena, const char *from, const char *to)
{
    from = arena_printf(arena, "%s/", path_tidy(arena, from));
    to = arena_printf(arena, "%s/", path_tidy(arena, to));
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    const char *way = to + shared;
    for (from += shared; *from; from++)
        way = *from == '/' ? arena_printf(arena, "../%s", way) : way;
    return way;
}
