#include "finish/driver_cubin.h"

#include <fts.h>

#include "base/file.h"
#include "base/limits.h"

/* A file of the cache holds the PTX, the options, and then the cubin up to its end. */
static bool take_from(const char *path, struct span ptx, struct buf *cubin)
{
    struct buf file = {0};
    const char *text = file_read(path, MAX_SECTION_SIZE, &file, NULL)
                           ? memmem(buf_text(&file), file.size, ptx.data, ptx.size)
                           : NULL;
    const char *end = span_end(buf_span(&file));
    const char *start = text ? span_find(span_between(text + ptx.size, end), "\177ELF") : NULL;
    if (start)
        buf_set(cubin, span_between(start, end));
    buf_free(&file);
    return start && !cubin->failed;
}

bool driver_cubin_find(const char *folder, struct span ptx, struct buf *cubin)
{
    while (ptx.size && (ptx.data[ptx.size - 1] == '\0' || is_space(ptx.data[ptx.size - 1])))
        ptx.size--;
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool found = false;
    for (const FTSENT *file; walk && !found && (file = fts_read(walk));)
        found = file->fts_info == FTS_F && take_from(file->fts_path, ptx, cubin);
    if (walk)
        fts_close(walk);
    return found;
}
