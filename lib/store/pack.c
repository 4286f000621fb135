#include "store/pack.h"

#include "base/cursor.h"

static bool pack_damaged(const char *path, struct error *error, const char *how)
{
    return fail(error, FAULT_CORRUPT, "%s is damaged: %s", path, how);
}

static bool is_sealed(struct span bytes)
{
    struct cursor cursor = {.rest = bytes};
    const uint64_t checksum = checksum_of(cursor_bytes(&cursor, bytes.size - 8));
    return cursor_number(&cursor, 8) == checksum;
}

static bool read_pack_header(struct pack *pack, struct error *error)
{
    char bytes[PACK_HEADER_SIZE];
    const ptrdiff_t got = region_read(&pack->bytes, bytes, sizeof bytes, 0);
    if (got < 0)
        return fail_errno(error, "read", pack->path);
    struct cursor cursor = {.rest = {bytes, (size_t)got}};
    if (!span_is(cursor_bytes(&cursor, 8), PACK_MAGIC))
        return fail(error, FAULT_CORRUPT, "%s is not a clcc pack%s", pack->path,
                    got ? "" : ": it is empty");
    const uint64_t version = cursor_number(&cursor, 4);
    pack->count = (uint32_t)cursor_number(&cursor, 4);
    const uint64_t size = cursor_number(&cursor, 8);
    if (got < PACK_HEADER_SIZE || !is_sealed((struct span){bytes, sizeof bytes}) || version == 0)
        return pack_damaged(pack->path, error, "its header is cut short or fails its checksum");
    if (version > PACK_VERSION)
        return fail(error, FAULT_TOO_NEW, "%s has pack format %u, and this clcc reads up to %d",
                    pack->path, (unsigned)version, PACK_VERSION);
    if (size != pack->bytes.size)
        return fail(error, FAULT_CORRUPT, "%s is %s: it has %llu bytes, not %llu", pack->path,
                    size > pack->bytes.size ? "truncated" : "damaged",
                    (unsigned long long)pack->bytes.size, (unsigned long long)size);
    return PACK_HEADER_SIZE + (uint64_t)pack->count * PACK_ROW_SIZE <= size ||
           pack_damaged(pack->path, error, "its index is larger than it is");
}

bool pack_open(struct pack *pack, const char *path, struct span memory, struct error *error)
{
    *pack = (struct pack){.bytes = {-1, memory.data, 0, memory.size}};
    if (!memory.data) {
        struct file_status status;
        pack->bytes.fd = file_open_regular(path, &status, error);
        if (pack->bytes.fd < 0)
            return false;
        pack->bytes.size = status.stamp.size;
    }
    pack->path = path;
    if (read_pack_header(pack, error))
        return true;
    pack_close(pack);
    return false;
}

bool pack_read_row(const struct pack *pack, uint32_t index, struct pack_row *row,
                   struct error *error)
{
    char bytes[PACK_ROW_SIZE] = {0};
    if (region_read(&pack->bytes, bytes, sizeof bytes,
                    PACK_HEADER_SIZE + (uint64_t)index * PACK_ROW_SIZE) < 0)
        return fail_errno(error, "read", pack->path);
    struct cursor cursor = {.rest = {bytes, sizeof bytes}};
    memcpy(row->id.bytes, cursor_bytes(&cursor, DIGEST_SIZE).data, DIGEST_SIZE);
    row->kind = (uint32_t)cursor_number(&cursor, 4);
    const uint64_t own_index = cursor_number(&cursor, 4);
    row->offset = cursor_number(&cursor, 8);
    row->size = cursor_number(&cursor, 8);
    return (is_sealed((struct span){bytes, sizeof bytes}) && own_index == index &&
            row->offset <= pack->bytes.size && row->size <= pack->bytes.size - row->offset) ||
           pack_damaged(pack->path, error, "its index fails its checksum");
}

bool pack_open_item(const struct pack *pack, const struct pack_row *row, struct entry *entry,
                    struct error *error)
{
    const struct region part = {pack->bytes.fd, pack->bytes.memory, row->offset, row->size};
    return entry_open_within(entry, pack->path, part, row->id, error);
}

bool pack_find(const struct pack *pack, struct digest id, enum pack_kind kind, struct entry *entry,
               struct error *error)
{
    entry->path = NULL;
    for (uint32_t low = 0, high = pack->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        struct pack_row row = {0};
        if (!pack_read_row(pack, middle, &row, error))
            return false;
        const int order = memcmp(id.bytes, row.id.bytes, DIGEST_SIZE);
        if (order == 0 && (kind == PACK_ENTRY ? pack_kind_is_entry(row.kind) : row.kind == kind))
            return pack_open_item(pack, &row, entry, error);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return fail(error, FAULT_ABSENT, "%s does not hold %s", pack->path, digest_hex(id).text);
}

bool pack_check_rows(const struct pack *pack, struct error *error)
{
    uint64_t offset = PACK_HEADER_SIZE + (uint64_t)pack->count * PACK_ROW_SIZE;
    struct pack_row row = {0};
    for (uint32_t i = 0; i < pack->count; i++) {
        const struct digest before = row.id;
        if (!pack_read_row(pack, i, &row, error))
            return false;
        if (row.offset != offset || (i > 0 && memcmp(before.bytes, row.id.bytes, DIGEST_SIZE) >= 0))
            return pack_damaged(pack->path, error, "its index is out of order");
        offset += row.size;
    }
    return offset == pack->bytes.size ||
           pack_damaged(pack->path, error, "its index does not cover it");
}

void pack_close(struct pack *pack)
{
    if (pack->path)
        file_close(pack->bytes.fd);
    pack->path = NULL;
}

struct digest pack_name_id(const char *name)
{
    return digest_of((struct span){name, strlen(name) + 1});
}

static void seal(struct buf *out, size_t start)
{
    buf_add_number(out, checksum_of(span_after(buf_span(out), start)), 8);
}

void pack_write_header(struct buf *out, uint32_t count, uint64_t size)
{
    const size_t start = out->size;
    buf_add_text(out, PACK_MAGIC);
    buf_add_number(out, PACK_VERSION, 4);
    buf_add_number(out, count, 4);
    buf_add_number(out, size, 8);
    seal(out, start);
}

void pack_write_row(struct buf *out, uint32_t index, const struct pack_row *row)
{
    const size_t start = out->size;
    buf_add(out, digest_span(&row->id));
    buf_add_number(out, row->kind, 4);
    buf_add_number(out, index, 4);
    buf_add_number(out, row->offset, 8);
    buf_add_number(out, row->size, 8);
    seal(out, start);
}
