#include "backend/nvidia/driver_cubin.h"

#include "base/limits.h"
#include "base/map.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/search.h"
#include "os/tool/files.h"

struct cubin_search {
    struct span ptx;
    struct buf *cubin;
};

static struct map passed_over;

static bool pass_over(const char *path, void *found)
{
    *(bool *)found = true;
    if (!map_get(&passed_over, span_of(path)))
        need_memory(map_put(&passed_over, &tool.arena, span_of(path), &passed_over));
    return false;
}

bool driver_cubin_pass_over(const char *folder)
{
    bool found = false;
    tree_find(folder, pass_over, &found);
    return found;
}

/* A file of the cache holds the PTX, the options, and then the cubin up to its end. */
static bool take_from(const char *path, void *data)
{
    const struct cubin_search *search = data;
    if (map_get(&passed_over, span_of(path)))
        return false;
    struct buf file = {0};
    const char *text = file_read(path, MAX_SECTION_SIZE, &file, NULL)
                           ? search_bytes(buf_span(&file), search->ptx)
                           : NULL;
    const char *end = span_end(buf_span(&file));
    const char *start =
        text ? span_find(span_between(text + search->ptx.size, end), "\177ELF") : NULL;
    if (start)
        buf_set(search->cubin, span_between(start, end));
    buf_free(&file);
    return start && !search->cubin->failed;
}

bool driver_cubin_find(const char *folder, struct span ptx, struct buf *cubin)
{
    while (ptx.size && (ptx.data[ptx.size - 1] == '\0' || is_space(ptx.data[ptx.size - 1])))
        ptx.size--;
    return tree_find(folder, take_from, &(struct cubin_search){ptx, cubin});
}
