#include "store/journal.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cause.h"
#include "base/record.h"

#define JOURNAL "journal"

enum {
    LINE_SIZE = 100, /* about */
    MAX_JOURNAL_SIZE = 64 * 1024 * 1024,
    KEPT_EVENTS = 64 /* the latest stay whole, so that all devices of a build can be found */
};

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"hit", "miss", "uncached", "failed"};
    return names[outcome];
}

enum item_kind kind_for_outcome(enum outcome outcome, const char *reason)
{
    if (outcome <= OUTCOME_MISS)
        return ITEM_ENTRY;
    /* A build that was not allowed has no log, and must not replace one that has. */
    return outcome == OUTCOME_FAILED && strcmp(reason, reason_name(REASON_CACHE_ONLY)) != 0
               ? ITEM_FAILED
               : ITEM_UNCACHED;
}

void journal_format(struct buf *lines, const struct event *event)
{
    buf_printf(lines, "%" PRIu64 " %s %s %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", event->time_ns,
               outcome_name(event->outcome), *event->reason ? event->reason : "-",
               digest_hex(event->key).text, event->count, event->spent_ns, event->saved_ns);
}

static bool parse_line(struct span line, struct arena *arena, struct event *event)
{
    struct span word[7];
    for (size_t i = 0; i < COUNT_OF(word); i++)
        if (!span_split(&line, ' ', &word[i]))
            return false;
    for (event->outcome = 0;
         event->outcome < OUTCOME_COUNT && !span_is(word[1], outcome_name(event->outcome));)
        event->outcome++;
    event->reason = span_is(word[2], "-") ? "" : arena_copy(arena, word[2]);
    return parse_number(word[0], &event->time_ns) && event->outcome < OUTCOME_COUNT &&
           digest_parse(word[3], &event->key) && parse_number(word[4], &event->count) &&
           parse_number(word[5], &event->spent_ns) && parse_number(word[6], &event->saved_ns);
}

static bool read_events(const char *path, struct arena *arena, event_list *events,
                        struct error *error)
{
    struct buf text = {0};
    const bool done = file_read(path, MAX_JOURNAL_SIZE, &text, error);
    struct span rest = buf_span(&text);
    struct event event;
    for (struct span line; done && span_split(&rest, '\n', &line);)
        if (*span_end(line) == '\n' && parse_line(line, arena, &event))
            VEC_PUSH(arena, events, event);
    buf_free(&text);
    return done && (!arena->failed || fail_memory(error));
}

void journal_sum(event_list *events)
{
    size_t groups = 0;
    VEC_EACH(event, events) {
        struct event *sum = events->at;
        while (sum < events->at + groups &&
               (sum->outcome != event->outcome || strcmp(sum->reason, event->reason) != 0))
            sum++;
        if (sum == events->at + groups) {
            events->at[groups++] = *event;
            continue;
        }
        sum->count += event->count;
        sum->spent_ns += event->spent_ns;
        sum->saved_ns += event->saved_ns;
        if (event->time_ns >= sum->time_ns) {
            sum->time_ns = event->time_ns;
            sum->key = event->key;
        }
    }
    events->count = groups;
}

struct journal_totals journal_totals(const event_list *events)
{
    struct journal_totals totals = {0};
    VEC_EACH(event, events) {
        totals.outcomes[event->outcome] += event->count;
        totals.spent_ns += event->spent_ns;
        totals.saved_ns += event->saved_ns;
    }
    return totals;
}

/* The rename decides which of several processes does it. */
static void fold(const char *path, uint64_t most, struct arena *arena)
{
    const char *claimed = arena_printf(arena, "%s.%s", path, digest_hex(digest_unique()).text);
    event_list events = {0};
    if (arena->failed || rename(path, claimed) != 0 || !read_events(claimed, arena, &events, NULL))
        return;

    const size_t kept =
        most / LINE_SIZE / 4 < KEPT_EVENTS ? (size_t)most / LINE_SIZE / 4 : KEPT_EVENTS;
    event_list old = {events.at, events.count > kept ? events.count - kept : 0, 0};
    const size_t first_kept = old.count;
    struct buf lines = {0};
    journal_sum(&old);
    VEC_EACH(event, &old)
        journal_format(&lines, event);
    for (size_t i = first_kept; i < events.count; i++)
        journal_format(&lines, &events.at[i]);
    if (!lines.failed && (lines.size == 0 || file_append(path, buf_span(&lines))))
        unlink(claimed);
    buf_free(&lines);
}

void journal_append(const char *dir, struct span lines, uint64_t most)
{
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" STORE_FOLDER "/" JOURNAL, dir);
    uint64_t size = arena.failed ? 0 : file_append(path, lines);
    /* With every hit coming from CLCC_PATH, nothing else has made the directory. */
    if (size == 0 && !arena.failed && errno == ENOENT && store_prepare(dir, NULL))
        size = file_append(path, lines);
    if (size > most)
        fold(path, most, &arena);
    arena_free(&arena);
}

typedef VEC(const char *) path_list;

static bool list_journals(const char *dir, struct arena *arena, path_list *paths,
                          struct error *error)
{
    const char *inner = arena_printf(arena, "%s/" STORE_FOLDER, dir);
    DIR *folder = opendir(inner);
    if (!folder)
        return (errno == ENOENT && !arena->failed) || fail_errno(error, "read", inner);
    for (const struct dirent *file; (file = readdir(folder));) {
        const struct span name = span_of(file->d_name);
        struct digest digest;
        if (span_is(name, JOURNAL) || (span_starts(name, JOURNAL ".") &&
                                       digest_parse(span_after(name, sizeof JOURNAL), &digest)))
            VEC_PUSH(arena, paths, arena_printf(arena, "%s/%s", inner, file->d_name));
    }
    closedir(folder);
    return !arena->failed || fail_memory(error);
}

bool journal_read(const char *dir, struct arena *arena, event_list *events, struct error *error)
{
    path_list paths = {0};
    if (!list_journals(dir, arena, &paths, error))
        return false;
    VEC_EACH(path, &paths)
        if (!read_events(*path, arena, events, error) && error->fault != FAULT_ABSENT)
            return false;
    return true;
}

bool journal_clear(const char *dir, struct error *error)
{
    struct arena arena = {0};
    path_list paths = {0};
    bool done = list_journals(dir, &arena, &paths, error);
    VEC_EACH(path, &paths)
        done = done && store_remove(*path, error);
    arena_free(&arena);
    return done;
}
