#include "flow/header_folder.h"

#include "base/path.h"
#include "base/record.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/temporary.h"

enum {
    MOST_IN_MEMORY = 200 /* each takes one of the application's descriptors */
};

bool header_name_is_safe(struct span name)
{
    if (name.size == 0 || span_starts(name, "/") || span_ends(name, "/") ||
        memchr(name.data, '\0', name.size) || (PATHS_HAVE_DRIVES && span_has_any(name, "\\:")))
        return false;
    for (struct span step; span_split(&name, '/', &step);)
        if (span_is(step, ".."))
            return false;
    return true;
}

/* A path is noted before it is created, so that nothing is created that would not be removed. */
static bool note(struct header_folder *folder, struct arena *arena, const char *path)
{
    return !arena->failed && VEC_PUSH(arena, &folder->made, path);
}

static bool write_header(struct header_folder *folder, struct arena *arena, struct span name,
                         struct span text)
{
    if (!header_name_is_safe(name))
        return false;
    for (size_t i = 0; i < name.size; i++) {
        const char *inner = name.data[i] == '/'
                                ? path_join(arena, folder->path, (struct span){name.data, i})
                                : NULL;
        if (inner && (!note(folder, arena, inner) || !folder_create(inner, 0700, NULL)))
            return false;
    }
    const char *path = path_join(arena, folder->path, name);
    if (!note(folder, arena, path))
        return false;
    const int fd = folder->files.count < MOST_IN_MEMORY ? temporary_file_create(path, text) : -1;
    if (fd < 0)
        return file_publish(path, text, PUBLISH_IF_ABSENT, NULL);
    if (VEC_PUSH(arena, &folder->files, fd))
        return true;
    file_close(fd);
    return false;
}

bool header_folder_create(struct header_folder *folder, struct arena *arena, struct span embedded)
{
    for (size_t i = 0; !folder->path && folder_for_temporary(i); i++)
        folder->path = temporary_folder_create(arena, folder_for_temporary(i), &folder->hold);
    struct cursor cursor = {.rest = embedded};
    bool done = folder->path != NULL;
    for (struct span header; done && record_next_named(&cursor, "header", &header);)
        done = write_header(folder, arena, record_get(header, "name"), record_get(header, "text"));
    return done;
}

void header_folder_remove(struct header_folder *folder)
{
    while (folder->made.count) {
        const char *path = folder->made.at[--folder->made.count];
        if (!file_remove(path))
            folder_remove(path);
    }
    while (folder->files.count)
        file_close(folder->files.at[--folder->files.count]);
    if (folder->path) {
        folder_remove(folder->path);
        file_close(folder->hold);
    }
    folder->path = NULL;
}
