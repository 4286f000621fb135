#include "flow/account.h"

#include "flow/application.h"
#include "flow/run_notes.h"
#include "os/self.h"
#include "store/trim.h"

static struct event event_of(const struct build *build, const struct result *result,
                             const char *application)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    const uint64_t load_ns = build->load_ns / build->results.count;
    return (struct event){
        .time_ns = build->time_ns,
        .outcome = result->outcome,
        .reason = reason_name(result->cause.reason),
        .key = result_entry_key(result),
        .count = 1,
        .spent_ns = hit ? 0 : result->product.compile_ns + result->product.finish_ns,
        .saved_ns =
            hit && result->product.compile_ns > load_ns ? result->product.compile_ns - load_ns : 0,
        .run = application_run(build->time_ns),
        .application = application,
    };
}

static void add_trace_line(struct buf *lines, const struct build *build,
                           const struct result *result)
{
    const size_t start = lines->size;
    struct arena arena = {0};
    const char *label = build_label(build, &arena);
    const enum stage stage = build->recipe.stage;
    const uint64_t ns = result->outcome == OUTCOME_HIT
                            ? build->load_ns
                            : result->product.compile_ns + result->product.finish_ns;
    buf_printf(lines, "clcc: %s[%ld]: %s %s %s%s on %s, %llu ms", application_name(&arena),
               process_id(), outcome_name(result->outcome),
               digest_hex(result_entry_key(result)).text,
               label                 ? label
               : stage == STAGE_LINK ? "(objects)"
                                     : "(source in memory)",
               stage == STAGE_BUILD ? "" : arena_printf(&arena, " (%s)", stage_name(stage)),
               result->target->device_name, (unsigned long long)(ns / NS_PER_MS));
    if (result->cause.reason != REASON_NONE)
        buf_printf(lines, ": %s", reason_name(result->cause.reason));
    if (*result->cause.text)
        buf_printf(lines, ": %s", result->cause.text);
    for (size_t i = start; i < lines->size; i++)
        if ((unsigned char)lines->data[i] < ' ' || lines->data[i] == 0x7f)
            lines->data[i] = '?';
    buf_add_char(lines, '\n');
    arena_free(&arena);
}

static void trace(const struct build *build, const char *where)
{
    struct buf lines = {0};
    VEC_EACH(result, &build->results)
        add_trace_line(&lines, build, *result);
    if (strcmp(where, TRACE_TO_STDERR) == 0)
        file_write_fd(FILE_STDERR, buf_span(&lines));
    else
        file_append(where, buf_span(&lines));
    buf_free(&lines);
}

void build_account(const struct build *build)
{
    const struct cache *cache = build->cache;
    if (*cache->settings.value[SETTING_TRACE].text)
        trace(build, cache->settings.value[SETTING_TRACE].text);

    struct arena arena = {0};
    struct buf lines = {0};
    const char *application = application_name(&arena);
    VEC_EACH(result, &build->results) {
        const struct event event = event_of(build, *result, application);
        journal_format(&lines, &event);
    }
    if (!lines.failed && cache->no_writing.reason == REASON_NONE)
        journal_append(cache->dir, buf_span(&lines),
                       trim_journal_size(cache->settings.value[SETTING_MAX_SIZE].number));
    if (!lines.failed)
        run_note_results(build, buf_span(&lines));
    buf_free(&lines);
    arena_free(&arena);
}
