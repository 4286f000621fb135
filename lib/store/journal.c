#include "store/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cause.h"
#include "base/record.h"
#include "os/folder.h"
#include "os/self.h"

#define JOURNAL "journal"

enum {
    LINE_SIZE = 128, /* about */
    MAX_JOURNAL_SIZE = 64 * 1024 * 1024,
    EVENTS_PER_NAME = 8 /* for so many events that stay whole, one application keeps its name */
};

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"hit", "miss", "uncached", "failed"};
    return names[outcome];
}

enum item_kind kind_for_outcome(enum outcome outcome, const char *reason)
{
    if (outcome == OUTCOME_HIT || outcome == OUTCOME_MISS)
        return ITEM_ENTRY;
    /* A build that was not allowed has no log, and must not replace one that has. */
    return outcome == OUTCOME_FAILED && strcmp(reason, reason_name(REASON_CACHE_ONLY)) != 0
               ? ITEM_FAILED
               : ITEM_UNCACHED;
}

void journal_format(struct buf *lines, const struct event *event)
{
    buf_printf(lines, "%" PRIu64 " %s %s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " ",
               event->time_ns, outcome_name(event->outcome), *event->reason ? event->reason : "-",
               digest_hex(event->key).text, event->count, event->spent_ns, event->saved_ns,
               event->run);
    struct span name = span_of(event->application);
    for (struct span piece; span_split(&name, '\n', &piece);)
        buf_printf(lines, "%.*s%s", SPAN_ARG(piece), name.size ? "?" : "");
    buf_add_char(lines, '\n');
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
    struct span run;
    if (!span_split(&line, ' ', &run) || !parse_number(run, &event->run))
        event->run = 0;
    event->application = arena_copy(arena, line);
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

static int latest_first(const void *a, const void *b)
{
    const uint64_t first = ((const struct event *)a)->time_ns;
    const uint64_t second = ((const struct event *)b)->time_ns;
    return (first < second) - (first > second);
}

void journal_sort(event_list *events)
{
    if (events->count)
        qsort(events->at, events->count, sizeof *events->at, latest_first);
}

static bool same_reason(const struct event *a, const struct event *b)
{
    return a->outcome == b->outcome && strcmp(a->reason, b->reason) == 0;
}

static bool same_reason_and_run(const struct event *a, const struct event *b)
{
    return a->run == b->run && strcmp(a->application, b->application) == 0 && same_reason(a, b);
}

static void merge(event_list *events, bool (*same)(const struct event *, const struct event *))
{
    size_t groups = 0;
    VEC_EACH(event, events) {
        struct event *sum = events->at;
        while (sum < events->at + groups && !same(sum, event))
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

void journal_sum(event_list *events)
{
    merge(events, same_reason);
}

void journal_count(struct journal_totals *totals, const struct event *event)
{
    totals->outcomes[event->outcome] += event->count;
    totals->spent_ns += event->spent_ns;
    totals->saved_ns += event->saved_ns;
}

struct journal_totals journal_totals(const event_list *events)
{
    struct journal_totals totals = {0};
    VEC_EACH(event, events)
        journal_count(&totals, event);
    return totals;
}

/* Sums up all but the latest `kept` events. */
static void condense(event_list *events, size_t kept, struct arena *arena)
{
    if (events->count <= kept)
        return;
    journal_sort(events);
    event_list named = {0}; /* the latest event of each application that keeps its name */
    for (size_t i = 0; i < events->count; i++) {
        struct event *event = &events->at[i];
        size_t n = 0;
        while (n < named.count && strcmp(named.at[n].application, event->application) != 0)
            n++;
        if (n == named.count && n < kept / EVENTS_PER_NAME)
            VEC_PUSH(arena, &named, *event);
        if (i >= kept && n == named.count)
            event->application = "";
        if (i >= kept && (n == named.count || event->run != named.at[n].run))
            event->run = 0;
    }
    event_list old = {events->at + kept, events->count - kept, 0};
    merge(&old, same_reason_and_run);
    events->count = kept + old.count;
}

/* A journal that is being rewritten. Readers count its file under the new name meanwhile. */
struct rewrite {
    const char *journal;
    const char *aside;
    event_list events;
};

/* The rename decides which of several processes does it. For the others, it is FAULT_ABSENT. */
static bool rewrite_begin(struct rewrite *rewrite, const char *path, struct arena *arena,
                          struct error *error)
{
    rewrite->aside =
        arena_printf(arena, "%s.%s", rewrite->journal, digest_hex(digest_unique()).text);
    if (arena->failed)
        return fail_memory(error);
    if (!file_rename(path, rewrite->aside))
        return fail_errno(error, "rename", path);
    return read_events(rewrite->aside, arena, &rewrite->events, error);
}

static bool rewrite_end(const struct rewrite *rewrite, struct error *error)
{
    struct buf lines = {0};
    for (size_t i = rewrite->events.count; i-- > 0;)
        journal_format(&lines, &rewrite->events.at[i]);
    bool done = !lines.failed || fail_memory(error);
    if (done && lines.size && !file_append(rewrite->journal, buf_span(&lines)))
        done = fail_errno(error, "write", rewrite->journal);
    buf_free(&lines);
    return done && store_remove(rewrite->aside, error);
}

static void fold(const char *path, uint64_t most, struct arena *arena)
{
    struct rewrite rewrite = {.journal = path};
    if (!rewrite_begin(&rewrite, path, arena, NULL))
        return;
    condense(&rewrite.events, (size_t)most / LINE_SIZE / 4, arena);
    rewrite_end(&rewrite, NULL);
}

static const char *journal_path(const char *dir, struct arena *arena)
{
    return arena_printf(arena, "%s/" STORE_FOLDER "/" JOURNAL, dir);
}

void journal_append(const char *dir, struct span lines, uint64_t most)
{
    struct arena arena = {0};
    const char *path = journal_path(dir, &arena);
    uint64_t size = arena.failed ? 0 : file_append(path, lines);
    /* With every hit coming from CLCC_PATH, nothing else has made the directory. */
    if (size == 0 && !arena.failed && errno == ENOENT && store_prepare(dir, NULL))
        size = file_append(path, lines);
    if (size > most)
        fold(path, most, &arena);
    arena_free(&arena);
}

static bool list_journals(const char *dir, struct arena *arena, name_list *paths,
                          struct error *error)
{
    const char *inner = arena_printf(arena, "%s/" STORE_FOLDER, dir);
    name_list names = {0};
    if (!folder_list(inner, arena, &names))
        return (errno == ENOENT && !arena->failed) || fail_errno(error, "read", inner);
    VEC_EACH(file, &names) {
        const struct span name = span_of(*file);
        struct digest digest;
        if (span_is(name, JOURNAL) || (span_starts(name, JOURNAL ".") &&
                                       digest_parse(span_after(name, sizeof JOURNAL), &digest)))
            VEC_PUSH(arena, paths, arena_printf(arena, "%s/%s", inner, *file));
    }
    return !arena->failed || fail_memory(error);
}

bool journal_read(const char *dir, struct arena *arena, event_list *events, struct error *error)
{
    name_list paths = {0};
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
    name_list paths = {0};
    bool done = list_journals(dir, &arena, &paths, error);
    VEC_EACH(path, &paths)
        if (done)
            done = store_remove(*path, error);
    arena_free(&arena);
    return done;
}

static bool forget_in(const char *dir, const char *path, const char *application,
                      struct arena *arena, struct error *error)
{
    struct rewrite rewrite = {.journal = journal_path(dir, arena)};
    if (!rewrite_begin(&rewrite, path, arena, error))
        return error->fault == FAULT_ABSENT;
    size_t kept = 0;
    VEC_EACH(event, &rewrite.events)
        if (strcmp(event->application, application) != 0)
            rewrite.events.at[kept++] = *event;
    rewrite.events.count = kept;
    journal_sort(&rewrite.events);
    return rewrite_end(&rewrite, error);
}

bool journal_forget(const char *dir, const char *application, struct error *error)
{
    struct arena arena = {0};
    name_list paths = {0};
    bool done = list_journals(dir, &arena, &paths, error);
    VEC_EACH(path, &paths)
        if (done)
            done = forget_in(dir, *path, application, &arena, error);
    arena_free(&arena);
    return done;
}
