/* The part of os/folder.h that is the same on every system. */

#include <errno.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/path.h"
#include "os/folder.h"

bool folder_create(const char *path, unsigned mode, struct error *error)
{
    if (folder_create_one(path, mode))
        return true;
    if (errno != ENOENT || !*path)
        return fail_errno(error, "create", path);

    struct buf partial = {0};
    buf_printf(&partial, "%s/", path);
    if (partial.failed)
        return fail_memory(error);
    bool done = true;
    const size_t root = path_root_size(span_of(path));
    for (char *slash = partial.data + (root ? root - 1 : 0);
         done && (slash = strpbrk(slash + 1, PATH_SEPARATORS));) {
        *slash = '\0';
        if (!folder_create_one(partial.data, mode))
            done = fail_errno(error, "create", partial.data);
        *slash = '/';
    }
    buf_free(&partial);
    return done;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void name_list_sort(name_list *names)
{
    if (names->count)
        qsort(names->at, names->count, sizeof *names->at, by_name);
}
