#include "store/jobs.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/lock.h"

enum {
    MAX_NOTES_SIZE = 16 * 1024 * 1024,
    DROPPED_SECONDS = 3600
};

/* Creates it, too. */
static const char *jobs_folder(struct arena *arena, const char *dir)
{
    const char *folder = arena_printf(arena, "%s/" STORE_FOLDER "/" STORE_JOBS, dir);
    mkdir(folder, 0777);
    return folder;
}

int jobs_open_lock(const char *dir)
{
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/lock", jobs_folder(&arena, dir));
    const int fd = arena.failed ? -1 : lock_open(path);
    arena_free(&arena);
    return fd;
}

uint32_t jobs_lock_byte(struct digest key)
{
    return 1 + (uint32_t)cursor_number(&(struct cursor){.rest = digest_span(&key)}, 3);
}

void jobs_read_notes(const char *dir, struct digest key, struct buf *notes)
{
    struct arena arena = {0};
    buf_resize(notes, 0);
    if (!file_read(store_path(&arena, dir, key, ITEM_NOTES), MAX_NOTES_SIZE, notes, NULL))
        buf_resize(notes, 0);
    while (notes->size && notes->data[notes->size - 1] != '\n')
        buf_resize(notes, notes->size - 1);
    arena_free(&arena);
}

bool jobs_notes_hold(struct span notes, const char *line)
{
    for (struct span held; span_split(&notes, '\n', &held);)
        if (span_is(held, line))
            return true;
    return false;
}

void jobs_add_notes(const char *dir, struct digest key, struct span lines)
{
    struct arena arena = {0};
    jobs_folder(&arena, dir);
    file_append(store_path(&arena, dir, key, ITEM_NOTES), lines);
    arena_free(&arena);
}

bool jobs_were_dropped(const char *dir, struct digest key, struct error *why)
{
    struct arena arena = {0};
    struct buf record = {0};
    struct entry entry;
    struct meta meta;
    const bool dropped =
        store_open(&entry, store_path(&arena, dir, key, ITEM_DROPPED), key, &record, &meta, NULL) &&
        timespec_ns(entry.status.st_mtim) + DROPPED_SECONDS * NS_PER_SECOND > clock_wall_ns();
    if (dropped)
        fail(why, FAULT_INVALID, "%s", meta.detail);
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return dropped;
}
