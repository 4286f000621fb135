#include "store/trim.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/path.h"
#include "os/clock.h"
#include "os/folder.h"

enum {
    LONG_USAGE_SIZE = 1024,
    MAX_USAGE_SIZE = 1024 * 1024,
    MOST_JOURNAL_SIZE = 256 * 1024,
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

static bool is_abandoned(const struct survey *survey, uint64_t used_ns)
{
    return survey->everything || used_ns + TEMPORARY_SECONDS * NS_PER_SECOND < clock_wall_ns();
}

/* A writer that is killed can also leave a temporary file in the folders that hold no entries. */
static void sweep_folder(struct survey *survey, const char *dir, const char *name)
{
    const size_t ending = 1 + DIGEST_DIGITS + strlen(TEMPORARY_SUFFIX);
    const char *folder = arena_printf(&survey->arena, "%s/%s", dir, name);
    name_list names = {0};
    folder_list_unless_link(folder, &survey->arena, &names);
    VEC_EACH(each, &names) {
        const struct span file = span_of(*each);
        struct digest unused;
        struct file_status status;
        if (file.size <= ending || !span_ends(file, TEMPORARY_SUFFIX) ||
            !digest_parse((struct span){span_end(file) - ending + 1, DIGEST_DIGITS}, &unused))
            continue;
        const char *path = path_join(&survey->arena, folder, file);
        if (file_link_status(path, &status) && is_abandoned(survey, status.stamp.modified_ns))
            file_remove(path);
    }
}

static bool note_file(const struct item *item, void *data)
{
    struct survey *survey = data;
    struct file_status status;
    if (!file_link_status(item->path, &status))
        return true;
    const struct victim file = {item->key, item->kind, status.stamp.modified_ns, status.stamp.size};
    survey->result->kept_files++;
    survey->result->kept_bytes += file.size;
    if (item->kind != ITEM_LOCK && item->kind != ITEM_TEMPORARY)
        return VEC_PUSH(&survey->arena, &survey->files, file);
    if (is_abandoned(survey, file.used_ns) && store_remove(item->path, NULL))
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

/* Stores that append at this very moment go uncounted until the next measuring. */
static void restart_usage(const char *usage, uint64_t bytes)
{
    struct buf total = {0};
    buf_add_number(&total, bytes, 8);
    if (!total.failed && *usage)
        file_publish(usage, buf_span(&total), PUBLISH_REPLACE, NULL);
    buf_free(&total);
}

bool trim_store(const char *dir, struct trim_rule rule, struct trim_result *result,
                struct error *error)
{
    const uint64_t now = clock_wall_ns();
    const uint64_t oldest_ns = rule.max_age_ns && rule.max_age_ns < now ? now - rule.max_age_ns : 0;
    struct survey survey = {.result = result, .everything = rule.limit == 0};
    *result = (struct trim_result){0};
    bool done = store_walk(dir, "", note_file, &survey, error) &&
                (!survey.arena.failed || fail_memory(error));
    const uint64_t goal = result->kept_bytes > rule.limit ? rule.goal : UINT64_MAX;
    if (done && survey.files.count) {
        qsort(survey.files.at, survey.files.count, sizeof *survey.files.at, oldest_first);
        VEC_EACH(file, &survey.files) {
            if (result->kept_bytes <= goal && file->used_ns >= oldest_ns && !survey.everything)
                break;
            const char *path = store_path(&survey.arena, dir, file->key, file->kind);
            if (survey.arena.failed ? fail_memory(error) : store_remove(path, error))
                count_removed(result, file->size);
            else
                done = false;
        }
    }

    if (done) {
        restart_usage(usage_path(&survey.arena, dir), result->kept_bytes);
        sweep_folder(&survey, dir, STORE_FOLDER);
        sweep_folder(&survey, dir, STORE_LIBRARIES);
    }
    arena_free(&survey.arena);
    return done;
}

uint64_t trim_journal_size(uint64_t limit)
{
    return limit && limit / 32 < MOST_JOURNAL_SIZE ? limit / 32 : MOST_JOURNAL_SIZE;
}

/* What is left for the files, beside the counters and the tag. */
static uint64_t share_of(uint64_t limit)
{
    const uint64_t aside = trim_journal_size(limit) + LONG_USAGE_SIZE + 1024;
    return limit > 2 * aside ? limit - aside : limit / 2 + 1;
}

/* A tenth below the limit, so that a full cache is not measured at every store. */
static uint64_t goal_for(uint64_t limit)
{
    return limit - limit / 10 < share_of(limit) ? limit - limit / 10 : share_of(limit);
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
    if (!known || total > share_of(limit))
        trim_store(dir, (struct trim_rule){share_of(limit), goal_for(limit), 0}, &result, NULL);
    else if (length >= LONG_USAGE_SIZE)
        restart_usage(usage, total);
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
