/* Asking the remote for the entries that are missing here. The fetch helper, which is another
 * process, does the asking: see remote/fetch_helper.h. */
#include "flow/build.h"

#include "os/allowance.h"
#include "os/clock.h"
#include "remote/fetch_helper.h"
#include "remote/state.h"
#include "store/compile_lock.h"

enum {
    MOST_KEYS_AT_ONCE = 1024 /* keys: a question must fit into the socket */
};

struct remote_question {
    const struct cache *cache;
    struct arena arena;
    VEC(struct result *) open; /* not answered yet */
};

bool fetch_is_due(const struct cache *cache, const struct result *result)
{
    return result->outcome == OUTCOME_MISS && !result->search.was_asked_for && remote_is_set(cache);
}

bool fetch_may_ask(const struct cache *cache, struct cause *cause)
{
    if (!cache_can_store(cache, cause))
        return because(cause, REASON_ABSENT,
                       "the remote is not asked, since nothing can be stored");
    if (remote_is_paused(cache, cause))
        return false;
    /* The tool has no application to make room for. */
    const char *limit = cache->own_tool ? NULL : process_limit_near();
    return !limit ||
           because(cause, REASON_ABSENT,
                   "the remote is not asked, since no process is started this near %s", limit);
}

/* If a local entry was damaged, that remains the cause. */
static void answer(struct result *result, enum reason reason, struct span text)
{
    const struct cause local = result->cause;
    result->search.was_asked_for = true;
    result->search.fetched |= reason == REASON_REMOTE;
    if (local.reason == REASON_ABSENT && !result->search.fetched)
        because(&result->cause, reason, "%.300s, and %.*s", local.text, SPAN_ARG(text));
}

static void answer_all(struct remote_question *question, const struct cause *cause)
{
    VEC_EACH(asked, &question->open)
        answer(*asked, cause->reason, span_of(cause->text));
    question->open.count = 0;
}

static bool take_line(struct span line, void *data)
{
    struct remote_question *question = data;
    struct span hex;
    struct span word;
    struct digest key;
    if (!span_split(&line, ' ', &hex) || !digest_parse(hex, &key) || !span_split(&line, ' ', &word))
        return true;
    const enum reason reason = reason_named(arena_copy(&question->arena, word));
    for (size_t i = question->open.count; i-- > 0;) {
        if (!digest_equal(question->open.at[i]->key, key))
            continue;
        answer(question->open.at[i], reason == REASON_NONE ? REASON_REMOTE_ERROR : reason, line);
        question->open.at[i] = question->open.at[--question->open.count];
    }
    return question->open.count > 0;
}

/* Sets `cause` to what is to be said of the results that get no answer. */
static void ask_helper(struct remote_question *question, struct cause *cause)
{
    static const char *const faults[] = {
        [FETCH_HELPER_DONE] = "",
        [FETCH_HELPER_MISSING] = "no clcc program could be started to ask the remote",
        [FETCH_HELPER_ENDED] =
            "the clcc program that was to ask the remote ended without an answer",
        [FETCH_HELPER_SILENT] = "the clcc program that was to ask the remote fell silent"};
    struct buf keys = {0};
    VEC_EACH(asked, &question->open)
        buf_printf(&keys, "%s ", digest_hex((*asked)->key).text);
    buf_add_char(&keys, '\n');
    const enum fetch_helper_end end =
        keys.failed ? FETCH_HELPER_MISSING
                    : fetch_helper_ask(question->cache, buf_span(&keys), take_line, question);
    because(cause, REASON_REMOTE_ERROR, "%s", faults[end]);
    if (end != FETCH_HELPER_DONE)
        remote_note_trouble(question->cache, end == FETCH_HELPER_SILENT, cause->text);
    buf_free(&keys);
}

void fetch_results(const struct cache *cache, struct result *const *results, size_t count)
{
    for (size_t next = 0; next < count;) {
        struct remote_question question = {.cache = cache};
        struct cause cause = {0};
        for (; next < count && question.open.count < MOST_KEYS_AT_ONCE; next++)
            if (fetch_is_due(cache, results[next]))
                VEC_PUSH(&question.arena, &question.open, results[next]);
        if (question.open.count && fetch_may_ask(cache, &cause))
            ask_helper(&question, &cause);
        answer_all(&question, &cause);
        arena_free(&question.arena);
    }
    /* Even one that there was no memory to ask for must not be asked for again and again. */
    for (size_t i = 0; i < count; i++)
        results[i]->search.was_asked_for |= fetch_is_due(cache, results[i]);
}
