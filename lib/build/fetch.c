#include "build/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "build/remote.h"
#include "build/spawn.h"

enum {
    MOST_AT_ONCE = 1024,
    /* The tool keeps the deadline itself, and has this long beyond it to say so. */
    GRACE_MS = 500
};

struct question {
    const struct cache *cache;
    struct arena arena;
    VEC(struct result *) open; /* not answered yet */
};

bool fetch_is_due(const struct cache *cache, const struct result *result)
{
    return result->outcome == OUTCOME_MISS && !result->was_asked_for && remote_is_set(cache);
}

bool fetch_may_ask(const struct cache *cache, struct cause *cause)
{
    return cache_can_store(cache, cause)
               ? !remote_is_paused(cache, cause)
               : because(cause, REASON_ABSENT,
                         "the remote is not asked, since nothing can be stored");
}

/* A damaged entry, here, stays the cause. */
static void answer(struct result *result, enum reason reason, struct span text)
{
    const struct cause local = result->cause;
    result->was_asked_for = true;
    result->fetched = reason == REASON_REMOTE;
    if (local.reason == REASON_ABSENT && !result->fetched)
        because(&result->cause, reason, "%.300s, and %.*s", local.text, SPAN_ARG(text));
}

static void answer_all(struct question *question, const struct cause *cause)
{
    VEC_EACH(result, &question->open)
        answer(*result, cause->reason, span_of(cause->text));
    question->open.count = 0;
}

static void take_line(struct question *question, struct span line)
{
    struct span hex;
    struct span word;
    struct digest key;
    if (!span_split(&line, ' ', &hex) || !digest_parse(hex, &key) || !span_split(&line, ' ', &word))
        return;
    const enum reason reason = reason_named(arena_copy(&question->arena, word));
    for (size_t i = question->open.count; i-- > 0;) {
        if (!digest_equal(question->open.at[i]->key, key))
            continue;
        answer(question->open.at[i], reason == REASON_NONE ? REASON_REMOTE_ERROR : reason, line);
        question->open.at[i] = question->open.at[--question->open.count];
    }
}

/* False when the time is up. Signals do not start it anew. */
static bool await_input(int fd, uint64_t patience_ms)
{
    const uint64_t start_ns = clock_ns();
    for (uint64_t waited = 0; waited < patience_ms; waited = (clock_ns() - start_ns) / NS_PER_MS) {
        const uint64_t left = patience_ms - waited;
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, left < INT_MAX ? (int)left : INT_MAX) > 0)
            return true;
    }
    return false;
}

/* Until all is answered, or the output ends. False when the tool has fallen silent. */
static bool read_answers(struct question *question, int fd)
{
    const uint64_t patience_ms =
        question->cache->settings.value[SETTING_REMOTE_TIMEOUT].number / NS_PER_MS + GRACE_MS;
    char text[2 * MESSAGE_SIZE];
    size_t size = 0;
    while (question->open.count) {
        if (!await_input(fd, patience_ms))
            return false;
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + size, sizeof text - size));
        if (got <= 0)
            break;
        struct span rest = {text, size + (size_t)got};
        for (struct span line; span_has_any(rest, "\n") && span_split(&rest, '\n', &line);)
            take_line(question, line);
        memmove(text, rest.data, rest.size);
        size = rest.size;
    }
    return true;
}

static pid_t start(struct question *question, const char *tool, int output)
{
    struct arena *arena = &question->arena;
    struct buf variables = {0};
    VEC(const char *) arguments = {0};
    VEC_PUSH(arena, &arguments, tool);
    VEC_PUSH(arena, &arguments, FETCH_COMMAND);
    VEC_PUSH(arena, &arguments, question->cache->dir);
    VEC_EACH(result, &question->open)
        VEC_PUSH(arena, &arguments, arena_copy(arena, span_of(digest_hex((*result)->key).text)));
    VEC_PUSH(arena, &arguments, NULL);
    spawn_write_variables(&variables, question->cache, NULL);
    spawn_write_remote_variables(&variables, question->cache);
    const pid_t child = arena->failed ? 0 : spawn_tool(arguments.at, &variables, output);
    buf_free(&variables);
    return child;
}

/* `cause` is for those that are left open. */
static void ask(struct question *question, struct cause *cause)
{
    const char *tool = spawn_find_tool(&question->arena, question->cache);
    int ends[2];
    because(cause, REASON_REMOTE_ERROR, "no clcc program could be started to ask the remote");
    if (!tool || pipe2(ends, O_CLOEXEC) != 0)
        return;
    const pid_t child = start(question, tool, ends[1]);
    close(ends[1]);
    const bool spoke = child && read_answers(question, ends[0]);
    if (child && !spoke)
        kill(child, SIGKILL);
    close(ends[0]);
    if (!child)
        return;
    spawn_wait(child);
    because(cause, REASON_REMOTE_ERROR, "%s, which was to ask the remote, %s", tool,
            spoke ? "ended without an answer" : "fell silent");
    if (question->open.count)
        remote_note_trouble(question->cache, !spoke, cause->text);
}

void fetch_results(const struct cache *cache, struct result *const *results, size_t count)
{
    for (size_t next = 0; next < count;) {
        struct question question = {.cache = cache};
        struct cause cause;
        for (; next < count && question.open.count < MOST_AT_ONCE; next++)
            if (fetch_is_due(cache, results[next]))
                VEC_PUSH(&question.arena, &question.open, results[next]);
        if (question.open.count && fetch_may_ask(cache, &cause))
            ask(&question, &cause);
        answer_all(&question, &cause);
        arena_free(&question.arena);
    }
}

/* Not the key's own claim: on PoCL that may be held for as long as a binary is being taken. */
static bool take_turn(const struct cache *cache, struct digest key, struct claim *claim)
{
    const uint64_t patience_ns = cache->settings.value[SETTING_LOCK_WAIT].number;
    struct cause unused;
    if (patience_ns == 0 || !fetch_may_ask(cache, &unused))
        return false;

    key.bytes[1] ^= 1;
    claim_take(claim, cache->dir, key, patience_ns);
    return true;
}

void fetch_build(const struct build *build)
{
    const struct cache *cache = build->cache;
    struct claim claim = {0};
    const struct result *first = NULL;
    VEC_EACH(result, &build->results)
        if (!first && fetch_is_due(cache, *result))
            first = *result;
    if (!first)
        return;
    if (take_turn(cache, first->key, &claim)) {
        VEC_EACH(result, &build->results)
            if (fetch_is_due(cache, *result))
                build_look_again(build, *result);
    }
    fetch_results(cache, build->results.at, build->results.count);
    claim_release(&claim);
    VEC_EACH(result, &build->results)
        if ((*result)->fetched && (*result)->outcome == OUTCOME_MISS)
            build_look_again(build, *result);
}
