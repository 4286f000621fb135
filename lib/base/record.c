#include "base/record.h"

#include <inttypes.h>
#include <stdio.h>

void record_add(struct buf *record, const char *name, struct span value)
{
    record->failed |= value.size > UINT32_MAX;
    buf_add_number(record, strlen(name), 1);
    buf_add_text(record, name);
    buf_add_number(record, value.size, 4);
    buf_add(record, value);
    buf_add_char(record, '\0');
}

void record_add_text(struct buf *record, const char *name, const char *text)
{
    record_add(record, name, span_of(text));
}

void record_add_number(struct buf *record, const char *name, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    record_add_text(record, name, text);
}

void record_add_buf(struct buf *record, const char *name, struct buf *value)
{
    record->failed |= value->failed;
    record_add(record, name, buf_span(value));
    buf_resize(value, 0);
}

bool record_next(struct cursor *cursor, struct field *field)
{
    if (cursor->rest.size == 0)
        return false;
    field->name = cursor_bytes(cursor, cursor_number(cursor, 1));
    field->value = cursor_bytes(cursor, cursor_number(cursor, 4));
    if (cursor_number(cursor, 1) != 0)
        cursor->failed = true;
    return !cursor->failed;
}

bool record_next_named(struct cursor *cursor, const char *name, struct span *value)
{
    const struct span wanted = span_of(name);
    for (struct field field; record_next(cursor, &field);) {
        if (span_equal(field.name, wanted)) {
            *value = field.value;
            return true;
        }
    }
    return false;
}

struct span record_get(struct span record, const char *name)
{
    struct cursor cursor = {.rest = record};
    struct span value = span_of("");
    record_next_named(&cursor, name, &value);
    return value;
}

const char *record_text(struct span record, const char *name)
{
    return record_get(record, name).data;
}

uint64_t record_number(struct span record, const char *name)
{
    uint64_t number = 0;
    return parse_number(record_get(record, name), &number) ? number : 0;
}

bool parse_number(struct span text, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(value, 10U, &value) ||
            __builtin_add_overflow(value, (uint64_t)(text.data[i] - '0'), &value))
            return false;
    }
    *number = value;
    return text.size > 0;
}

void record_set(struct buf *record, const char *name, struct span value)
{
    struct buf changed = {.failed = record->failed};
    struct cursor cursor = {.rest = buf_span(record)};
    const char *start = cursor.rest.data;
    for (struct field field; record_next(&cursor, &field) && !span_is(field.name, name);)
        start = cursor.rest.data;
    buf_add(&changed, span_between(buf_text(record), start));
    record_add(&changed, name, value);
    buf_add(&changed, cursor.rest);
    buf_free(record);
    *record = changed;
}
