#include "jobs/queue.h"

#include "base/cursor.h"
#include "base/record.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/lock.h"

enum {
    MAX_NOTES_SIZE = 16 * 1024 * 1024,
    DROPPED_SECONDS = 3600,
    FATAL_SECONDS = 24 * 3600,
    REWRITE_SECONDS = 120
};

/* Gives the path of the folder, and creates the folder. */
static const char *jobs_folder(struct arena *arena, const char *dir)
{
    const char *folder = arena_printf(arena, "%s/" STORE_FOLDER "/" STORE_JOBS, dir);
    folder_create_one(folder, 0777);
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

int jobs_lock_entry(const char *dir, struct digest key)
{
    const int fd = jobs_open_lock(dir);
    lock_await(fd, JOBS_PUSH_LOCK + jobs_lock_byte(key), REWRITE_SECONDS * NS_PER_SECOND);
    return fd;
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

bool jobs_next_owner(struct span *notes, uint64_t *owner)
{
    for (struct span line; span_split(notes, '\n', &line);)
        if (span_starts(line, NOTE_OWNER) &&
            parse_number(span_after(line, strlen(NOTE_OWNER)), owner))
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

struct drop jobs_last_drop(const char *dir, struct digest key)
{
    struct arena arena = {0};
    struct buf record = {0};
    struct entry entry;
    struct meta meta;
    struct drop drop = {0};
    if (store_open(&entry, store_path(&arena, dir, key, ITEM_DROPPED), key, &record, &meta, NULL)) {
        drop.fatal = span_starts(span_of(meta.detail), COMPILER_CRASHED) ||
                     span_starts(span_of(meta.detail), COMPILER_TIMED_OUT);
        drop.recent = entry.status.stamp.modified_ns +
                          (drop.fatal ? FATAL_SECONDS : DROPPED_SECONDS) * NS_PER_SECOND >
                      clock_wall_ns();
        fail(&drop.why, FAULT_INVALID, "%s", meta.detail);
    }
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return drop;
}
