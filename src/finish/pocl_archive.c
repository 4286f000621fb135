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

/* Puts `new` in the place of `old`, which lies among the files of the kernel's record. */
static void splice(struct buf *binary, struct span record, struct span old, const struct buf *new)
{
    struct cursor fields = {.rest = record};
    struct buf changed = {.failed = new->failed};
    buf_add(&changed, span_between(binary->data, record.data));
    buf_add_number(&changed, cursor_number(&fields, 8) + new->size - old.size, 8);
    buf_add_number(&changed, cursor_number(&fields, 8) + new->size - old.size, 8);
    buf_add(&changed, span_between(fields.rest.data, old.data));
    buf_add(&changed, buf_span(new));
    buf_add(&changed, span_between(span_end(old), span_end(buf_span(binary))));
    buf_free(binary);
    *binary = changed;
}

bool pocl_archive_add(struct buf *binary, const char *kernel, const char *path, struct span content)
{
    struct span record;
    if (!find(buf_span(binary), kernel, &record) || record.size == 0)
        return false;
    struct buf file = {0};
    buf_add_number(&file, strlen(path), 4);
    buf_add_text(&file, path);
    buf_add_number(&file, content.size, 4);
    buf_add(&file, content);
    splice(binary, record, span_after(record, record.size), &file);
    buf_free(&file);
    return true;
}

bool pocl_archive_remove(struct buf *binary, const char *kernel, const char *path)
{
    struct span record;
    if (!find(buf_span(binary), kernel, &record) || record.size == 0)
        return false;
    const uint64_t size = cursor_number(&(struct cursor){.rest = span_after(record, 8)}, 8);
    struct cursor files = {.rest = span_after(record, record.size - (size_t)size)};
    while (files.rest.size && !files.failed) {
        const char *start = files.rest.data;
        const struct span name = cursor_bytes(&files, cursor_number(&files, 4));
        cursor_bytes(&files, cursor_number(&files, 4));
        if (!files.failed && span_is(name, path)) {
            splice(binary, record, span_between(start, files.rest.data), &(struct buf){0});
            return true;
        }
    }
    return false;
}
