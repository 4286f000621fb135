#include "explain/explanation.h"

#include "cli/print.h"
#include "cli/tool.h"
#include "explain/diff.h"

enum {
    LINES_SHOWN = 5, /* of those removed from a file, and as many of those added */
    BYTES_SHOWN = 100,
    BYTES_BEFORE_CHANGE = 30
};

static change_list changes_of(const struct difference *difference)
{
    const change_list changes = diff_lines(difference->before, difference->after, &tool.arena);
    need_memory(true);
    return changes;
}

static struct span without_line_end(struct span line)
{
    return span_first(line, line.size - span_ends(line, "\n"));
}

/* Moves an offset back to the start of a UTF-8 character. */
static size_t character_start(struct span text, size_t offset)
{
    while (offset && offset < text.size && ((unsigned char)text.data[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

static void print_change(const struct line_change *change, bool in_full)
{
    const struct span line = without_line_end(change->text);
    size_t start = 0;
    if (!in_full && line.size > BYTES_SHOWN &&
        change->kept_size > BYTES_SHOWN - BYTES_BEFORE_CHANGE)
        start = character_start(line, change->kept_size - BYTES_BEFORE_CHANGE);
    const struct span rest = span_after(line, start);
    const struct span shown = in_full ? rest : span_first(rest, character_start(rest, BYTES_SHOWN));

    struct buf text = {0};
    add_escaped(&text, shown, ESCAPE_BLOCK);
    printf("    %c%5zu | %s%s%s%s\n", change->is_added ? '+' : '-', change->number,
           start ? "..." : "", tool_keep(&text).data, shown.size < rest.size ? "..." : "",
           line.size == change->text.size && change->kept_size == line.size ? " (no line end)"
                                                                            : "");
}

static void print_changes(const struct difference *difference, bool in_full)
{
    const change_list changes = changes_of(difference);
    size_t added = 0;
    size_t removed = 0;
    size_t hidden = 0;
    VEC_EACH(change, &changes) {
        const size_t position = change->is_added ? added++ : removed++;
        if (in_full || position < LINES_SHOWN)
            print_change(change, in_full);
        else
            hidden++;
    }
    if (hidden)
        printf("    and %s (see --full)\n", plural(hidden, "more line", "more lines"));
}

void explanation_print(const struct explanation *explanation, bool in_full)
{
    const struct stored *nearest = explanation->nearest;
    const char *device = explanation->inputs.meta.device;
    printf("%s%s%s: %s%s%s, key %s\n", escaped(explanation->name), *device ? " on " : "",
           escaped(device), outcome_name(explanation->outcome),
           explanation->count > 1 ? tool_printf(" %s", plural(explanation->count, "time", "times"))
                                  : "",
           escaped(explanation->when), format_key(explanation->inputs.key));
    VEC_EACH(cause, &explanation->causes) {
        printf("  %s\n", escaped(cause->sentence));
        if (cause->file)
            print_changes(cause, in_full);
    }
    if (nearest)
        printf("  (compared with %s, built %s by %s)\n", format_key(nearest->key),
               format_ago(nearest->meta.created_ns), escaped(nearest->meta.application));
}

static void add_changed_file(json_t *files, const struct difference *difference)
{
    const change_list changes = changes_of(difference);
    json_t *file = append_object(files);
    put_text(file, "file", difference->file);
    json_t *lines = put_array(file, "lines");
    VEC_EACH(change, &changes) {
        json_t *line = append_object(lines);
        put_text(line, "change", change->is_added ? "added" : "removed");
        put_number(line, "line", change->number);
        put(line, "text", json_span(without_line_end(change->text)));
    }
}

json_t *explanation_json(const struct explanation *explanation)
{
    json_t *object = json_object();
    put_text(object, "file", explanation->name);
    put_text(object, "application", explanation->inputs.meta.application);
    put_text(object, "device", explanation->inputs.meta.device);
    put_text(object, "key", digest_hex(explanation->inputs.key).text);
    put_text(object, "outcome", outcome_name(explanation->outcome));
    put_text(object, "reason", explanation->reason);
    put_number(object, "count", explanation->count);
    json_t *causes = put_array(object, "causes");
    json_t *files = put_array(object, "changed_files");
    VEC_EACH(cause, &explanation->causes) {
        append(causes, json_span(span_of(cause->sentence)));
        if (cause->file)
            add_changed_file(files, cause);
    }
    put(object, "compared_with",
        explanation->nearest ? json_string(digest_hex(explanation->nearest->key).text)
                             : json_null());
    return object;
}
