#include "key/headers.h"

void header_table_free(struct header_table *table)
{
    arena_free(&table->arena);
    *table = (struct header_table){0};
}

static bool read_text(struct header *header, struct arena *arena, const char *path,
                      struct cause *cause)
{
    /* Room for one byte more shows a file that is longer than it claims, as those in /proc are. */
    const size_t size = (size_t)header->stamp.size;
    char *text = arena_reserve(arena, size + 1);
    if (!text)
        return because_memory(cause);

    struct error error;
    struct file_status status;
    const int fd = file_open_regular(path, &status, &error);
    if (fd < 0)
        return because(cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
    const ptrdiff_t got = file_read_at(fd, text, size + 1, 0);
    if (got < 0)
        fail_errno(&error, "read", path);
    file_close(fd);
    if (got < 0)
        return because(cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
    if ((size_t)got != size || !span_equal(stamp_span(&status.stamp), stamp_span(&header->stamp)))
        return because(cause, REASON_SOURCE_CHANGED, "%s changed while it was being read", path);
    header->text = (struct span){text, size};
    return true;
}

const struct header *header_table_get(struct header_table *table, const char *path,
                                      const struct file_status *status, struct cause *cause)
{
    const struct stamp stamp = status->stamp;
    struct header *header = map_get(&table->by_stamp, stamp_span(&stamp));
    if (header)
        return header;

    header = arena_alloc(&table->arena, sizeof *header);
    if (header) {
        header->stamp = stamp;
        if (!read_text(header, &table->arena, path, cause))
            return NULL;
        header->digest = digest_of(header->text);
        if (header_is_outline(header->text))
            digest_parse(span_first(span_after(header->text, strlen(OUTLINE_MARK)), DIGEST_DIGITS),
                         &header->digest);
        lex(header->text, &table->arena, &header->lexed);
    }
    if (!header || table->arena.failed ||
        !map_put(&table->by_stamp, &table->arena, stamp_span(&stamp), header)) {
        because_memory(cause);
        return NULL;
    }
    return header;
}
