#include "key/key.h"

#include "base/record.h"

static void write_option(struct buf *fields, const struct option_item *item)
{
    static const char *const flags[] = {
        [OPTION_FLAG] = "",     [OPTION_DEFINE] = "-D",         [OPTION_UNDEFINE] = "-U",
        [OPTION_FOLDER] = "-I", [OPTION_INCLUDE] = "-include ", [OPTION_SEPARATOR] = "",
    };
    /* The typed spelling, since the meaning of quotes is the driver's business. An -I stays only
     * where drivers might disagree about it. */
    if (item->kind == OPTION_FOLDER && !folder_is_doubtful(item->folder))
        return;
    struct buf text = {0};
    buf_add_text(&text, flags[item->kind]);
    buf_add(&text, item->typed);
    record_add_buf(fields, item->from_driver ? "driver-option" : "option", &text);
    buf_free(&text);
}

bool key_has_paths(const struct scan *scan)
{
    return scan->nodes.count > 1 && (scan->uses_path || scan->input.options->debug_info);
}

static void write_paths(struct buf *fields, const struct scan *scan)
{
    /* The binary has the alias of a folder where another has its name. */
    VEC_EACH(item, &scan->input.options->items)
        if (item->kind == OPTION_FOLDER)
            record_add_text(fields, item->folder == FOLDER_ALIASED ? "alias" : "path", item->value);
    for (size_t i = 1; i < scan->nodes.count; i++)
        record_add_text(fields, "path", scan->nodes.at[i]->path);
}

void key_write_recipe(struct buf *fields, const char *step, const struct scan *scan,
                      const char *directory)
{
    const struct options *options = scan->input.options;
    record_add_text(fields, "key-version", KEY_VERSION);
    record_add_text(fields, "step", step);
    record_add_text(fields, "source", digest_hex(scan->source.digest).text);
    VEC_EACH(item, &options->items)
        write_option(fields, item);
    record_add_text(fields, "includes", digest_hex(scan->digest).text);
    if (key_has_paths(scan))
        write_paths(fields, scan);
    if (options->debug_info)
        record_add_text(fields, "directory", directory);
}

void key_write_headers(struct buf *fields, struct span embedded)
{
    struct buf text = {0};
    struct cursor cursor = {.rest = embedded};
    for (struct span header; record_next_named(&cursor, "header", &header);) {
        buf_printf(&text, "%s %s", digest_hex(digest_of(record_get(header, "text"))).text,
                   record_text(header, "name"));
        record_add_buf(fields, "header", &text);
    }
    buf_free(&text);
}

void key_write_constants(struct buf *fields, struct span constants)
{
    struct buf text = {0};
    struct cursor cursor = {.rest = constants};
    for (struct field field; record_next(&cursor, &field);) {
        /* The last byte first, which is how a number reads on a little-endian machine. */
        buf_printf(&text, "%.*s=0x", SPAN_ARG(field.name));
        for (size_t i = field.value.size; i-- > 0;)
            buf_printf(&text, "%02x", (unsigned char)field.value.data[i]);
        record_add_buf(fields, "constant", &text);
    }
    buf_free(&text);
}

struct digest key_finish(struct buf *fields, struct span recipe, struct digest target)
{
    buf_set(fields, recipe);
    record_add_text(fields, "target", digest_hex(target).text);
    return digest_of(buf_span(fields));
}

const char *key_options_text(struct arena *arena, struct span fields, const char *name)
{
    struct buf text = {0};
    struct cursor cursor = {.rest = fields};
    for (struct span option; record_next_named(&cursor, name, &option);)
        if (!span_starts(option, "-I"))
            buf_printf(&text, "%s%s", text.size ? " " : "", option.data);
    const char *copy = arena_copy(arena, buf_span(&text));
    arena->failed |= text.failed;
    buf_free(&text);
    return copy;
}
