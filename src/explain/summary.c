#include "explain/summary.h"

#include "base/map.h"
#include "base/record.h"
#include "catalog/events.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool.h"
#include "os/self.h"
#include "serve/account.h"

static const char *remarks_path(void)
{
    return tool_printf("%s/" RUN_REMARKS_FILE, scratch_folder());
}

/* The run gets a journal of its own, because the cache's also counts other applications. */
void summary_begin(void)
{
    struct error error;
    if (!store_prepare(scratch_folder(), &error) ||
        !file_publish(remarks_path(), span_of(""), PUBLISH_REPLACE, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    need_memory(variable_set(SUMMARY_VARIABLE, scratch_folder()));
}

/* The values of one field in all remarks of one kind, as a set. */
static struct map values_in(struct span remarks, const char *kind, const char *field)
{
    struct map values = {0};
    struct cursor cursor = {.rest = remarks};
    for (struct span remark; record_next_named(&cursor, kind, &remark);)
        need_memory(map_put(&values, &tool.arena, record_get(remark, field), &tool));
    return values;
}

/* Returns whether there was one. */
static bool print_unfinished_build(struct span remarks)
{
    const struct map compiled = values_in(remarks, RUN_REMARK_COMPILED, "build");
    struct cursor cursor = {.rest = remarks};
    const char *name = NULL;
    for (struct span remark; record_next_named(&cursor, RUN_REMARK_COMPILING, &remark);)
        if (!map_get(&compiled, record_get(remark, "build")))
            name = record_text(remark, "name");
    if (!name || remarks.size >= RUN_REMARKS_FULL)
        return false;
    complain("the driver was still compiling %s when the command ended", name);
    return true;
}

struct loader {
    const char *application;
    uint64_t programs;
};

/* Returns whether an application has loaded any. */
static bool print_own_binaries(struct span remarks)
{
    const struct map library_users = values_in(remarks, RUN_REMARK_LIBRARY, "application");
    VEC(struct loader) loaders = {0};
    struct cursor cursor = {.rest = remarks};
    for (struct span remark; record_next_named(&cursor, RUN_REMARK_BINARY, &remark);) {
        const char *application = record_text(remark, "application");
        if (map_get(&library_users, span_of(application)))
            continue;
        size_t i = 0;
        while (i < loaders.count && strcmp(loaders.at[i].application, application) != 0)
            i++;
        if (i == loaders.count)
            TOOL_PUSH(&loaders, (struct loader){application, 0});
        loaders.at[i].programs++;
    }
    VEC_EACH(loader, &loaders)
        complain("%s loaded %s%s from its own binaries or cache; clcc serves only source builds",
                 loader->application, remarks.size >= RUN_REMARKS_FULL ? "at least " : "",
                 plural(loader->programs, "program", "programs"));
    return loaders.count > 0;
}

/* What the first build with that outcome and reason said about itself. */
static const char *first_detail(const struct event *sum, struct span remarks)
{
    if (reason_named(sum->reason) == REASON_ABSENT)
        return ": new or changed (see 'clcc why --run')";
    struct cursor cursor = {.rest = remarks};
    for (struct span remark; record_next_named(&cursor, RUN_REMARK_NOT_HIT, &remark);)
        if (span_is(record_get(remark, "outcome"), outcome_name(sum->outcome)) &&
            span_is(record_get(remark, "reason"), sum->reason))
            return tool_printf(", %s%s: %s", sum->count > 1 ? "first " : "",
                               record_text(remark, "name"), record_text(remark, "detail"));
    return "";
}

static void print_reasons(const event_list *sums, struct span remarks)
{
    for (enum outcome outcome = OUTCOME_MISS; outcome < OUTCOME_COUNT; outcome++) {
        VEC_EACH(sum, sums)
            if (sum->outcome == outcome)
                complain("%s (%s)%s",
                         plural(sum->count, outcome_name(outcome), outcome_heading(outcome)),
                         sum->reason, first_detail(sum, remarks));
    }
}

void summary_print(const struct command_end *end)
{
    event_list sums = {0};
    struct buf file = {0};
    struct error error;
    if (!journal_read(scratch_folder(), &tool.arena, &sums, &error) ||
        !file_read(remarks_path(), SIZE_MAX / 4, &file, &error))
        complain("%s", error.text);
    const struct span remarks = tool_keep(&file);
    journal_sum(&sums);

    if (end->signal)
        complain("the command was ended by a signal: %s", signal_description(end->signal));
    const bool was_compiling = print_unfinished_build(remarks);
    const bool has_own_binaries = print_own_binaries(remarks);
    print_reasons(&sums, remarks);
    const struct journal_totals totals = journal_totals(&sums);
    if (sums.count || end->signal || was_compiling || has_own_binaries)
        complain("%s; %s of compiling saved", format_outcomes(&totals),
                 format_duration(totals.saved_ns));
    else if (end->status)
        complain("the command failed with status %d before any source build reached the layer",
                 end->status);
    else
        complain("no source build reached the layer: the command made none, or uses an OpenCL "
                 "loader of its own");
}
