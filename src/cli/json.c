#include "cli/json.h"

#include <stdlib.h>

#include "base/amount.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "os/encoding.h"
#include "os/file.h"

json_t *json_span(struct span text)
{
    json_t *value = json_stringn(text.size ? text.data : "", text.size);
    if (value)
        return value;

    struct buf valid = {0};
    while (text.size) {
        uint32_t character = 0;
        const size_t size = utf8_next(text, &character);
        buf_add(&valid, size ? (struct span){text.data, size} : span_of("\xEF\xBF\xBD"));
        text = span_after(text, size ? size : 1);
    }
    value = json_stringn(buf_text(&valid), valid.size);
    need_memory(value && !valid.failed);
    buf_free(&valid);
    return value;
}

json_t *json_list(const char *text, char separator)
{
    json_t *array = json_array();
    struct span rest = span_of(text);
    for (struct span piece; span_split(&rest, separator, &piece);)
        append(array, json_span(piece));
    return array;
}

void put(json_t *object, const char *name, json_t *value)
{
    need_memory(json_object_set_new(object, name, value) == 0);
}

void put_text(json_t *object, const char *name, const char *text)
{
    put(object, name, json_span(span_of(text)));
}

void put_number(json_t *object, const char *name, uint64_t number)
{
    put(object, name, json_integer(number > INT64_MAX ? INT64_MAX : (json_int_t)number));
}

void put_seconds(json_t *object, const char *name, uint64_t ns)
{
    put(object, name, json_real((double)ns / (double)NS_PER_SECOND));
}

json_t *put_array(json_t *object, const char *name)
{
    json_t *array = json_array();
    put(object, name, array);
    return array;
}

json_t *put_object(json_t *object, const char *name)
{
    json_t *inner = json_object();
    put(object, name, inner);
    return inner;
}

void append(json_t *array, json_t *value)
{
    need_memory(json_array_append_new(array, value) == 0);
}

json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    append(array, object);
    return object;
}

json_t *json_keep(json_t *value)
{
    static json_t *all;
    all = all ? all : json_array();
    append(all, value);
    return value;
}

json_t *json_parse(struct span text, const char *name)
{
    json_error_t error;
    json_t *json = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!json)
        die(EXIT_FAILED, "%s:%d:%d: this is not JSON: %s", name, error.line, error.column,
            error.text);
    return json_keep(json);
}

json_t *json_read_file(const char *path, size_t most_bytes)
{
    struct buf text = {0};
    struct error error;
    if (!file_read_any(path, most_bytes, false, &text, &error) ||
        !encoding_clean(&text, path, &error))
        die(EXIT_FAILED, "%s", error.text);
    return json_parse(tool_keep(&text), path);
}

/* It is ASCII, because otherwise C1 control characters would be printed as they are. */
static char *dump(json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    need_memory(text != NULL);
    json_decref(value);
    return text;
}

const char *json_text(json_t *value, size_t flags)
{
    char *text = dump(value, flags);
    const char *kept = tool_printf("%s", text);
    free(text);
    return kept;
}

void print_json(json_t *value)
{
    puts(json_text(value, JSON_INDENT(2)));
}

void print_json_line(json_t *value)
{
    char *text = dump(value, 0);
    fputs(text, stdout);
    free(text);
}
