#include "finish/pocl_archive.h"

#include "base/cursor.h"
#include "driver/pocl_cache.h"

enum {
    COUNTS_OFFSET = 20,
    /* Version 11 has eight bytes more after the folder's name. */
    MOST_PADDING = 8
};

/* Whether the sizes lead exactly to the end. Sets `found` to the record of the kernel, if any. */
static bool walk(struct span binary, const char *body, const char *kernel, struct span *found)
{
    struct cursor header = {.rest = span_after(binary, COUNTS_OFFSET)};
    uint64_t kernels = cursor_number(&header, 4);
    cursor_bytes(&header, 8);
    struct cursor cursor = {.rest = span_between(body, span_end(binary))};
    for (uint64_t roots = cursor_number(&header, 4); roots > 0 && !cursor.failed; roots--)
        cursor_bytes(&cursor, cursor_number(&cursor, 8));

    *found = span_of("");
    for (; kernels > 0 && !cursor.failed; kernels--) {
        struct cursor fields = cursor;
        const struct span record = cursor_bytes(&cursor, cursor_number(&fields, 8));
        const uint64_t files_size = cursor_number(&fields, 8);
        cursor_bytes(&fields, 4);
        const struct span name = cursor_bytes(&fields, cursor_number(&fields, 4));
        if (fields.failed || cursor.failed || fields.rest.size < cursor.rest.size ||
            files_size > fields.rest.size - cursor.rest.size)
            return false;
        if (span_is(name, kernel))
            *found = record;
    }
    return !cursor.failed && cursor.rest.size == 0;
}

static bool find(struct span binary, const char *kernel, struct span *found)
{
    const struct span name = pocl_folder_field(binary);
    for (size_t padding = 0; name.size && padding <= MOST_PADDING; padding += MOST_PADDING)
        if ((size_t)(span_end(binary) - span_end(name)) >= padding &&
            walk(binary, span_end(name) + padding, kernel, found))
            return true;
    return false;
}

bool pocl_archive_is_known(struct span binary)
{
    struct span unused;
    return find(binary, "", &unused);
}

bool pocl_archive_add(struct buf *binary, const char *kernel, const char *path, struct span content)
{
    struct span record;
    if (!find(buf_span(binary), kernel, &record) || record.size == 0)
        return false;

    const uint64_t added = 4 + strlen(path) + 4 + content.size;
    struct cursor fields = {.rest = record};
    struct buf grown = {0};
    buf_add(&grown, span_between(binary->data, record.data));
    buf_add_number(&grown, cursor_number(&fields, 8) + added, 8);
    buf_add_number(&grown, cursor_number(&fields, 8) + added, 8);
    buf_add(&grown, fields.rest);
    buf_add_number(&grown, strlen(path), 4);
    buf_add_text(&grown, path);
    buf_add_number(&grown, content.size, 4);
    buf_add(&grown, content);
    buf_add(&grown, span_between(span_end(record), span_end(buf_span(binary))));
    buf_free(binary);
    *binary = grown;
    return true;
}
