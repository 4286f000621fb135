#include "serve/account.h"

#include <inttypes.h>

#include "base/record.h"
#include "os/clock.h"
#include "os/self.h"
#include "store/application.h"
#include "store/trim.h"

struct account {
    struct event event;
    const char *label; /* NULL for a program without a name */
    enum stage stage;
    const char *device;
    const char *detail;
    uint64_t elapsed_ns;
};

static struct account account_of(const struct build *build, const struct result *result,
                                 const char *application, struct arena *arena)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    const uint64_t compile_ns = result->product.compile_ns;
    const uint64_t load_ns = build->load_ns / build->results.count;
    const struct event event = {
        .time_ns = build->plan->time_ns,
        .outcome = result->outcome,
        .reason = reason_name(result->cause.reason),
        .key = result->entry_key,
        .count = 1,
        .spent_ns = hit ? 0 : compile_ns + result->product.finish_ns,
        .saved_ns = hit && compile_ns > load_ns ? compile_ns - load_ns : 0,
        .run = application_run(build->plan->time_ns),
        .application = application,
    };
    return (struct account){event,
                            plan_label(build->plan, arena),
                            build->plan->recipe.stage,
                            result->target->device_name,
                            result->cause.text,
                            hit ? build->load_ns : event.spent_ns};
}

static void add_trace_line(struct buf *lines, const struct account *account)
{
    const struct event *event = &account->event;
    const size_t start = lines->size;
    buf_printf(lines, "clcc: %s[%ld]: %s %s %s", event->application, process_id(),
               outcome_name(event->outcome), digest_hex(event->key).text,
               account->label                 ? account->label
               : account->stage == STAGE_LINK ? "(objects)"
                                              : "(source in memory)");
    if (account->stage != STAGE_BUILD)
        buf_printf(lines, " (%s)", stage_name(account->stage));
    buf_printf(lines, " on %s, %" PRIu64 " ms", account->device, account->elapsed_ns / NS_PER_MS);
    if (*event->reason)
        buf_printf(lines, ": %s", event->reason);
    if (*account->detail)
        buf_printf(lines, ": %s", account->detail);
    for (size_t i = start; i < lines->size; i++)
        if ((unsigned char)lines->data[i] < ' ' || lines->data[i] == 0x7f)
            lines->data[i] = '?';
    buf_add_char(lines, '\n');
}

/* Appends a remark with these fields, and frees them. The folder goes when the run ends, and a
 * straggler must not bring anything back. */
static void add_remark(const char *folder, const char *kind, struct buf *fields)
{
    struct arena arena = {0};
    struct buf remark = {0};
    struct file_status status;
    const char *path = arena_printf(&arena, "%s/" RUN_REMARKS_FILE, folder);
    record_add_text(fields, "application", application_name(&arena));
    record_add_buf(&remark, kind, fields);
    if (!remark.failed && file_status(path, &status) && status.stamp.size < RUN_REMARKS_FULL)
        file_append(path, buf_span(&remark));
    buf_free(fields);
    buf_free(&remark);
    arena_free(&arena);
}

static void add_build_name(struct buf *fields, const char *label)
{
    struct arena arena = {0};
    record_add_text(fields, "name",
                    label ? label : arena_printf(&arena, "<%s>", application_name(&arena)));
    arena_free(&arena);
}

static void remark_not_hit(const char *folder, const struct account *account)
{
    struct buf fields = {0};
    record_add_text(&fields, "outcome", outcome_name(account->event.outcome));
    record_add_text(&fields, "reason", account->event.reason);
    record_add_text(&fields, "detail", account->detail);
    add_build_name(&fields, account->label);
    add_remark(folder, RUN_REMARK_NOT_HIT, &fields);
}

void account_build(const struct build *build)
{
    const struct cache *cache = build->cache;
    const char *trace = cache->settings.value[SETTING_TRACE].text;
    const char *run = variable_get(SUMMARY_VARIABLE);
    struct arena arena = {0};
    struct buf journal = {0};
    struct buf traced = {0};
    const char *application = application_name(&arena);
    VEC_EACH(result, &build->results) {
        const struct account account = account_of(build, *result, application, &arena);
        journal_format(&journal, &account.event);
        if (*trace)
            add_trace_line(&traced, &account);
        if (run && account.event.outcome != OUTCOME_HIT)
            remark_not_hit(run, &account);
    }

    if (strcmp(trace, TRACE_TO_STDERR) == 0)
        file_write_fd(FILE_STDERR, buf_span(&traced));
    else if (*trace)
        file_append(trace, buf_span(&traced));
    if (!journal.failed && cache->no_writing.reason == REASON_NONE)
        journal_append(cache->dir, buf_span(&journal),
                       trim_journal_size(cache->settings.value[SETTING_MAX_SIZE].number));
    if (!journal.failed && run && file_exists(run))
        journal_append(run, buf_span(&journal), trim_journal_size(0));
    if (run && build->plan->recipe.door != DOOR_LAYER)
        add_remark(run, RUN_REMARK_LIBRARY, &(struct buf){0});
    buf_free(&journal);
    buf_free(&traced);
    arena_free(&arena);
}

void account_compiler(const struct build *build, const char *kind)
{
    const char *folder = variable_get(SUMMARY_VARIABLE);
    if (!folder)
        return;
    struct arena arena = {0};
    struct buf fields = {0};
    record_add_text(&fields, "build",
                    arena_printf(&arena, "%ld %" PRIu64, process_id(), build->plan->time_ns));
    add_build_name(&fields, plan_label(build->plan, &arena));
    add_remark(folder, kind, &fields);
    arena_free(&arena);
}

void account_own_binary(void)
{
    const char *folder = variable_get(SUMMARY_VARIABLE);
    if (folder)
        add_remark(folder, RUN_REMARK_BINARY, &(struct buf){0});
}
