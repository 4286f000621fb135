#include "diagnostics/collect.h"

#include <inttypes.h>

#include "base/record.h"
#include "cli/tool.h"

struct span diagnostic_identity(const struct diagnostic *diagnostic)
{
    const struct position *where = &diagnostic->where;
    struct buf text = {0};
    record_add_number(&text, "severity", diagnostic->severity);
    record_add_text(&text, "path", where->path);
    record_add_number(&text, "line", where->line);
    record_add_number(&text, "column", where->column);
    record_add(&text, "message", diagnostic->message);
    return tool_keep(&text);
}

/* A line without a place may rightly come twice in one log. One with a place is said once: PoCL
 * repeats what its preprocessor has found. */
static struct span with_repeat_count(struct span key, struct map *repeats)
{
    size_t *count = map_get(repeats, key);
    if (!count) {
        count = tool_alloc(sizeof *count);
        need_memory(map_put(repeats, &tool.arena, key, count));
    }
    struct buf numbered = {0};
    buf_add(&numbered, key);
    buf_add_number(&numbered, ++*count, 8);
    return tool_keep(&numbered);
}

/* Drivers differ in what they tell: keep the fullest account. */
static void merge(struct diagnostic *known, const struct diagnostic *other)
{
    if (other->notes.count > known->notes.count ||
        (other->notes.count == known->notes.count && other->excerpt.count))
        known->notes = other->notes;
    if (other->excerpt.count > known->excerpt.count)
        known->excerpt = other->excerpt;
    if (!known->flag)
        known->flag = other->flag;
}

static void add_all(struct collection *collection, diagnostic_list *list, const char *device)
{
    struct map repeats = {0};
    collection->devices++;
    VEC_EACH(diagnostic, list) {
        const struct span key = diagnostic->where.path
                                    ? diagnostic_identity(diagnostic)
                                    : with_repeat_count(diagnostic_identity(diagnostic), &repeats);
        struct diagnostic *known = map_get(&collection->known, key);
        if (known) {
            merge(known, diagnostic);
        } else {
            known = diagnostic;
            need_memory(map_put(&collection->known, &tool.arena, key, known));
            TOOL_PUSH(&collection->all, known);
        }
        if (known->devices.count == 0 || known->devices.at[known->devices.count - 1] != device)
            TOOL_PUSH(&known->devices, device);
    }
}

static bool any_has_place(const diagnostic_list *list)
{
    VEC_EACH(diagnostic, list)
        if (diagnostic->where.path)
            return true;
    return false;
}

static void resolve_all(struct sources sources, diagnostic_list *list)
{
    VEC_EACH(diagnostic, list)
        sources_resolve(&sources, diagnostic);
}

void collect_stored(struct collection *collection, const struct stored *stored, const char *file)
{
    const struct span logs = stored_section(stored, SECTION_LOG);
    const struct sources sources = sources_of_stored(stored, file);
    diagnostic_list list = {0};
    diagnostics_parse(record_get(logs, "log"), &list);
    diagnostics_parse(record_get(logs, "output"), &list);
    resolve_all(sources, &list);

    bool explained = stored->kind != ITEM_FAILED;
    VEC_EACH(diagnostic, &list)
        explained |= diagnostic->severity == SEVERITY_ERROR;
    if (!explained)
        TOOL_PUSH(&list, (struct diagnostic){.severity = SEVERITY_ERROR,
                                             .message = span_of(stored->meta.detail)});
    collection->program =
        (struct position){.path = sources.source->path, .is_virtual = sources.from_memory};
    add_all(collection, &list, stored->meta.device);
}

static struct span kept(struct span text)
{
    return (struct span){arena_copy(&tool.arena, text), text.size};
}

void collect_log(struct collection *collection, const struct build_log *log)
{
    diagnostic_list list = {0};
    diagnostics_parse(kept(log->log), &list);
    diagnostics_parse(kept(log->output), &list);
    if (any_has_place(&list))
        resolve_all(sources_of_log(log), &list);
    collection->program = (struct position){.path = tool_printf("%s", build_log_label(log))};
    add_all(collection, &list, log->target->device_name);
}

enum {
    MOST_VARIANTS_NAMED = 16
};

struct repeat {
    const char *what;
    uint64_t count;
    const char *variants; /* that have it too, or NULL */
};

void repeats_drop(struct repeats *repeats, struct collection *collection)
{
    size_t left = 0;
    VEC_EACH(each, &collection->all) {
        const struct diagnostic *diagnostic = *each;
        const bool counts = diagnostic->where.line && diagnostic->severity >= SEVERITY_WARNING;
        const struct span key = diagnostic_identity(diagnostic);
        struct repeat *repeat = counts ? map_get(&repeats->by_identity, key) : NULL;
        if (repeat) {
            repeat->count++;
            if (collection->variant && repeat->count <= MOST_VARIANTS_NAMED)
                repeat->variants = tool_printf("%s [%s]", repeat->variants ? repeat->variants : "",
                                               collection->variant);
            continue;
        }
        collection->all.at[left++] = *each;
        if (!counts)
            continue;
        repeat = tool_alloc(sizeof *repeat);
        repeat->what = tool_printf("the %s at %s:%" PRIu64, severity_name(diagnostic->severity),
                                   diagnostic->where.path, diagnostic->where.line);
        need_memory(map_put(&repeats->by_identity, &tool.arena, key, repeat));
        TOOL_PUSH(&repeats->all, repeat);
    }
    collection->all.count = left;
}

void repeats_report(const struct repeats *repeats)
{
    VEC_EACH(repeat, &repeats->all)
        if ((*repeat)->count)
            complain("%s is in %" PRIu64 " programs, and was shown once%s%s%s", (*repeat)->what,
                     (*repeat)->count + 1, (*repeat)->variants ? "; it is also in" : "",
                     (*repeat)->variants ? (*repeat)->variants : "",
                     (*repeat)->variants && (*repeat)->count > MOST_VARIANTS_NAMED ? " and more"
                                                                                   : "");
}
