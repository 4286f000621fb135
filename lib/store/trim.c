#include "store/trim.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/cursor.h"

enum {
    MAX_USAGE_SIZE = 64 * 1024,
    TEMPORARY_SECONDS = 3600
};

struct victim {
    struct digest key;
    enum item_kind kind;
    uint64_t used_ns;
    uint64_t size;
};

struct survey {
    struct arena arena;
    VEC(struct victim) files;
    struct trim_result *result;
    bool everything;
};

static void count_removed(struct trim_result *result, uint64_t size)
{
    result->removed_files++;
    result->removed_bytes += size;
    result->kept_files--;
    result->kept_bytes -= size;
}

static bool note_file(const struct item *item, void *data)
{
    struct survey *survey = data;
    struct stat status;
    if (lstat(item->path, &status) != 0)
        return true;
    const struct victim file = {item->key, item->kind, timespec_ns(status.st_mtim),
                                (uint64_t)status.st_size};
    survey->result->kept_files++;
    survey->result->kept_bytes += file.size;
    if (item->kind != ITEM_TEMPORARY)
        return VEC_PUSH(&survey->arena, &survey->files, file);
    if ((survey->everything ||
         file.used_ns + TEMPORARY_SECONDS * NS_PER_SECOND < clock_wall_ns()) &&
        store_remove(item->path, NULL))
        count_removed(survey->result, file.size);
    return true;
}

static int oldest_first(const void *a, const void *b)
{
    const uint64_t first = ((const struct victim *)a)->used_ns;
    const uint64_t second = ((const struct victim *)b)->used_ns;
    return (first > second) - (first < second);
}

static const char *usage_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/" STORE_FOLDER "/usage", dir);
}

bool trim_store(const char *dir, uint64_t limit, uint64_t goal, struct trim_result *result,
                struct error *error)
{
    struct survey survey = {.result = result, .everything = limit == 0};
    *result = (struct trim_result){0};
    bool done = store_walk(dir, "", note_file, &survey, error) &&
                (!survey.arena.failed || fail_memory(error));
    if (done && survey.files.count && (result->kept_bytes > limit || survey.everything)) {
        qsort(survey.files.at, survey.files.count, sizeof *survey.files.at, oldest_first);
        VEC_EACH(file, &survey.files) {
            if (result->kept_bytes <= goal && !survey.everything)
                break;
            const char *path = store_path(&survey.arena, dir, file->key, file->kind);
            if (survey.arena.failed ? fail_memory(error) : store_remove(path, error))
                count_removed(result, file->size);
            else
                done = false;
        }
    }

    struct buf total = {0};
    buf_add_number(&total, result->kept_bytes, 8);
    const char *usage = usage_path(&survey.arena, dir);
    if (done && !total.failed && !survey.arena.failed)
        file_publish(usage, buf_span(&total), PUBLISH_REPLACE, NULL);
    buf_free(&total);
    arena_free(&survey.arena);
    return done;
}

/* A tenth below the limit, so that a full cache is not measured at every store. */
static uint64_t goal_for(uint64_t limit)
{
    return limit - limit / 10;
}

static bool has_room(uint64_t bytes, uint64_t limit, struct error *error)
{
    return limit == 0 || bytes <= goal_for(limit) ||
           fail(error, FAULT_TOO_LARGE,
                "an entry of %" PRIu64 " bytes is too large for a max_size of %" PRIu64, bytes,
                limit);
}

static void account(const char *dir, uint64_t bytes, uint64_t limit)
{
    struct arena arena = {0};
    struct buf sizes = {0};
    const char *usage = usage_path(&arena, dir);
    buf_add_number(&sizes, bytes, 8);
    const uint64_t length = file_append(usage, buf_span(&sizes));

    /* A list that this store began knows nothing of the files before it. */
    buf_resize(&sizes, 0);
    const bool known =
        length > 8 && length % 8 == 0 && file_read(usage, MAX_USAGE_SIZE, &sizes, NULL);
    uint64_t total = 0;
    for (struct cursor cursor = {.rest = buf_span(&sizes)}; cursor.rest.size >= 8;)
        total += cursor_number(&cursor, 8);

    limit = limit ? limit : UINT64_MAX;
    struct trim_result result;
    if (!known || total > limit)
        trim_store(dir, limit, goal_for(limit), &result, NULL);
    buf_free(&sizes);
    arena_free(&arena);
}

bool trim_put(const char *dir, uint64_t limit, struct digest key, enum item_kind kind,
              struct span bytes, enum publish how, struct error *error)
{
    if (!has_room(bytes.size, limit, error) || !store_put(dir, key, kind, bytes, how, error))
        return false;
    account(dir, bytes.size, limit);
    return true;
}
