#include "flow/run_notes.h"

#include <inttypes.h>

#include "base/record.h"
#include "flow/application.h"
#include "os/self.h"
#include "store/trim.h"

/* Appends a note with these fields, and frees them. The folder goes when the run ends, and a
 * straggler must not bring anything back. */
static void add_note(const char *folder, const char *kind, struct buf *fields)
{
    struct arena arena = {0};
    struct buf note = {0};
    struct file_status status;
    const char *path = arena_printf(&arena, "%s/" RUN_NOTES_FILE, folder);
    record_add_text(fields, "application", application_name(&arena));
    record_add_buf(&note, kind, fields);
    if (!note.failed && file_status(path, &status) && status.stamp.size < RUN_NOTES_FULL)
        file_append(path, buf_span(&note));
    buf_free(fields);
    buf_free(&note);
    arena_free(&arena);
}

static void add_name(struct buf *fields, const struct build *build)
{
    struct arena arena = {0};
    const char *label = build_label(build, &arena);
    record_add_text(fields, "name",
                    label ? label : arena_printf(&arena, "<%s>", application_name(&arena)));
    arena_free(&arena);
}

static void note_compiler(const struct build *build, const char *kind)
{
    const char *folder = variable_get(SUMMARY_VARIABLE);
    if (!folder || !build->policy->counts)
        return;
    struct buf fields = {0};
    struct buf id = {0};
    buf_printf(&id, "%ld %" PRIu64, process_id(), build->time_ns);
    record_add_buf(&fields, "build", &id);
    add_name(&fields, build);
    add_note(folder, kind, &fields);
    buf_free(&id);
}

void run_note_compiling(const struct build *build)
{
    note_compiler(build, RUN_NOTE_COMPILING);
}

void run_note_compiled(const struct build *build)
{
    note_compiler(build, RUN_NOTE_COMPILED);
}

void run_note_binary(void)
{
    const char *folder = variable_get(SUMMARY_VARIABLE);
    if (folder)
        add_note(folder, RUN_NOTE_BINARY, &(struct buf){0});
}

void run_note_results(const struct build *build, struct span lines)
{
    const char *folder = variable_get(SUMMARY_VARIABLE);
    if (!folder || !file_exists(folder))
        return;
    journal_append(folder, lines, trim_journal_size(0));
    if (build->recipe.door != DOOR_LAYER)
        add_note(folder, RUN_NOTE_LIBRARY, &(struct buf){0});
    VEC_EACH(each, &build->results) {
        const struct result *result = *each;
        if (result->outcome == OUTCOME_HIT)
            continue;
        struct buf fields = {0};
        record_add_text(&fields, "outcome", outcome_name(result->outcome));
        record_add_text(&fields, "reason", reason_name(result->cause.reason));
        record_add_text(&fields, "detail", result->cause.text);
        add_name(&fields, build);
        add_note(folder, RUN_NOTE_NOT_HIT, &fields);
    }
}
