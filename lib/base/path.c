#include "base/path.h"

static bool is_separator(char c)
{
    return c == '/' || (PATHS_HAVE_DRIVES && c == '\\');
}

size_t path_root_size(struct span path)
{
    const char *at = path.data;
    if (PATHS_HAVE_DRIVES && path.size >= 2 && is_letter(at[0]) && at[1] == ':')
        return path.size > 2 && is_separator(at[2]) ? 3 : 2;
    if (path.size == 0 || !is_separator(at[0]))
        return 0;
    if (!PATHS_HAVE_DRIVES || path.size < 3 || !is_separator(at[1]))
        return 1;
    size_t size = 2;
    for (unsigned steps = 0; steps < 2 && size < path.size; size++)
        steps += is_separator(at[size]);
    return size;
}

const char *path_leaf(const char *path)
{
    const char *start = path + path_root_size(span_of(path));
    const char *leaf = strchr(start, '\0');
    while (leaf > start && !is_separator(leaf[-1]))
        leaf--;
    return leaf;
}

const char *path_folder(struct arena *arena, const char *path)
{
    const size_t root = path_root_size(span_of(path));
    const size_t size = (size_t)(path_leaf(path) - path);
    return size == 0 ? "." : arena_copy(arena, (struct span){path, size > root ? size - 1 : size});
}

const char *path_join(struct arena *arena, const char *folder, struct span name)
{
    const struct span start = span_of(folder);
    if (path_root_size(name) || start.size == 0 || span_is(start, "."))
        return arena_copy(arena, name);
    char *joined = arena_reserve(arena, start.size + name.size + 2);
    if (!joined)
        return "";
    char *end = span_put(joined, start);
    if (!is_separator(end[-1]))
        *end++ = '/';
    end = span_put(end, name);
    *end = '\0';
    return joined;
}

const char *path_tidy(struct arena *arena, const char *path)
{
    const size_t root = path_root_size(span_of(path));
    char *tidy = arena_alloc(arena, strlen(path) + 2);
    if (!tidy)
        return "";
    char *end = tidy;
    for (size_t i = 0; i < root; i++)
        *end++ = (char)(is_separator(path[i]) ? '/' : path[i]);
    for (const char *at = path + root; *at; at += *at != '\0') {
        const struct span step = {at, strcspn(at, PATH_SEPARATORS)};
        at += step.size;
        if (step.size == 0 || span_is(step, "."))
            continue;
        if (end != tidy + root)
            *end++ = '/';
        end = span_put(end, step);
    }
    return end == tidy ? "." : tidy;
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
