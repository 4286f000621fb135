#include "store/entry.h"

#include <zlib.h>

#include "base/cursor.h"
#include "base/limits.h"

#define MAGIC "CLCCENT\n"

enum codec {
    CODEC_RAW,
    CODEC_ZLIB,
};

enum {
    FIXED_SIZE = 8 + 4 + 4 + DIGEST_SIZE,
    ROW_SIZE = 4 + 4 + 8 + 8 + 8,
    MAX_SECTIONS = 64,
    WORTH_COMPRESSING = 512,
    CHEAP_TO_CHECK = 16 * 1024,
    BEST_ZLIB_RATIO = 1032,
};

static const char tags[SECTION_COUNT][5] = {
    [SECTION_META] = "META",         [SECTION_LOG] = "LOGS",    [SECTION_KERNELS] = "KERN",
    [SECTION_BINARY] = "BINA",       [SECTION_KEY] = "KEYS",    [SECTION_TARGET] = "TARG",
    [SECTION_INCLUDES] = "INCL",     [SECTION_SOURCE] = "SRCE", [SECTION_HEADERS] = "HDRS",
    [SECTION_MACHINE_CODE] = "CUBN", [SECTION_RECIPE] = "RCPE", [SECTION_JOB] = "JOBS",
    [SECTION_PROGRAM] = "PROG",
};

/* ---- Reading ---- */

static bool damaged(const struct entry *entry, struct error *error, const char *how)
{
    return fail(error, FAULT_CORRUPT, "%s is damaged: %s", entry->path, how);
}

/* Walks the table of a header whose checksum has been checked. */
struct table {
    struct cursor rows;
    uint64_t offset;
};

static struct table open_table(const struct entry *entry)
{
    struct cursor cursor = {.rest = {entry->head, entry->head_size}};
    cursor_bytes(&cursor, 8 + 4);
    const uint64_t size = cursor_number(&cursor, 4) * ROW_SIZE;
    cursor_bytes(&cursor, DIGEST_SIZE);
    return (struct table){{.rest = cursor_bytes(&cursor, size)}, FIXED_SIZE + size + 8};
}

/* Gives SECTION_COUNT for a section that this version does not know. */
static bool next_row(struct table *table, enum section *section, struct section_place *place)
{
    if (table->rows.rest.size == 0)
        return false;
    const struct span tag = cursor_bytes(&table->rows, 4);
    for (*section = 0; *section < SECTION_COUNT && !span_is(tag, tags[*section]);)
        ++*section;
    place->offset = table->offset;
    place->codec = (uint32_t)cursor_number(&table->rows, 4);
    place->stored_size = cursor_number(&table->rows, 8);
    place->size = cursor_number(&table->rows, 8);
    place->checksum = cursor_number(&table->rows, 8);
    table->offset += place->stored_size;
    return true;
}

static bool read_header(struct entry *entry, struct digest key, uint64_t *size, struct error *error)
{
    struct cursor cursor = {.rest = {entry->head, entry->head_size}};
    if (entry->head_size == 0)
        return damaged(entry, error, "it is empty");
    if (!span_is(cursor_bytes(&cursor, 8), MAGIC))
        return damaged(entry, error, "it is not a clcc entry");
    const uint64_t version = cursor_number(&cursor, 4);
    const uint64_t count = cursor_number(&cursor, 4);
    const struct span stored_key = cursor_bytes(&cursor, DIGEST_SIZE);
    cursor_bytes(&cursor, count * ROW_SIZE);
    const uint64_t checksum = checksum_of(span_between(entry->head, cursor.rest.data));
    if (cursor_number(&cursor, 8) != checksum || cursor.failed || count > MAX_SECTIONS ||
        version == 0)
        return damaged(entry, error, "its header is cut short or fails its checksum");
    if (version > ENTRY_VERSION)
        return fail(error, FAULT_TOO_NEW, "%s has format %u, and this clcc reads up to %d",
                    entry->path, (unsigned)version, ENTRY_VERSION);
    if (!span_equal(stored_key, digest_span(&key)))
        return damaged(entry, error, "it holds the entry of another key");

    struct table table = open_table(entry);
    struct section_place place;
    for (enum section section; next_row(&table, &section, &place);) {
        if (place.stored_size > MAX_SECTION_SIZE || place.size > MAX_SECTION_SIZE)
            return damaged(entry, error, "a section is too large");
        if (section < SECTION_COUNT)
            entry->section[section] = place;
    }
    *size = table.offset;
    return true;
}

bool entry_stated_size(struct span start, const char *path, struct digest key, uint64_t *size,
                       struct error *error)
{
    struct entry entry = {.path = path};
    entry.head_size = start.size < sizeof entry.head ? start.size : sizeof entry.head;
    memcpy(entry.head, start.data, entry.head_size);
    return read_header(&entry, key, size, error);
}

/* Takes over the descriptor. */
static bool start_reading(struct entry *entry, const char *path, struct digest key,
                          struct error *error)
{
    entry->path = path;
    memset(entry->section, 0, sizeof entry->section);
    const ptrdiff_t got = region_read(&entry->bytes, entry->head, sizeof entry->head, 0);
    entry->head_size = got > 0 ? (size_t)got : 0;
    uint64_t size = 0;
    if (got < 0 ? fail_errno(error, "read", path)
                : read_header(entry, key, &size, error) &&
                      (size == entry->bytes.size ||
                       damaged(entry, error, "it is not as long as its header says")))
        return true;
    entry_close(entry);
    return false;
}

bool entry_open(struct entry *entry, const char *path, struct digest key, struct error *error)
{
    struct error own;
    error = error ? error : &own;
    entry->path = NULL;
    const int fd = file_open_regular(path, &entry->status, error);
    if (fd < 0) {
        if (error->fault == FAULT_INVALID)
            error->fault = FAULT_CORRUPT;
        return false;
    }
    entry->bytes = (struct region){fd, NULL, 0, entry->status.stamp.size};
    return start_reading(entry, path, key, error);
}

bool entry_open_within(struct entry *entry, const char *path, struct region bytes,
                       struct digest key, struct error *error)
{
    entry->path = NULL;
    entry->status = (struct file_status){.stamp.size = bytes.size};
    entry->bytes = bytes;
    if (bytes.fd >= 0 && (entry->bytes.fd = file_duplicate(bytes.fd, 0)) < 0)
        return fail_errno(error, "read", path);
    return start_reading(entry, path, key, error);
}

static bool read_stored(const struct entry *entry, const struct section_place *place,
                        struct buf *out, struct error *error)
{
    const size_t size = (size_t)place->stored_size;
    buf_resize(out, 0);
    char *room = buf_reserve(out, size);
    if (!room)
        return fail_memory(error);
    ptrdiff_t got = (ptrdiff_t)size;
    if (place->offset + size <= entry->head_size)
        memcpy(room, entry->head + place->offset, size);
    else
        got = region_read(&entry->bytes, room, size, place->offset);
    const bool valid =
        got == (ptrdiff_t)size && checksum_of((struct span){room, size}) == place->checksum;
    buf_resize(out, valid ? size : 0);
    if (got < 0)
        return fail_errno(error, "read", entry->path);
    return valid || damaged(entry, error, "a section fails its checksum");
}

static bool inflate_section(const struct entry *entry, const struct section_place *place,
                            struct span stored, struct buf *out, struct error *error)
{
    if (place->size > (uint64_t)stored.size * BEST_ZLIB_RATIO)
        return damaged(entry, error, "a section claims an impossible size");
    uLongf size = (uLongf)place->size;
    char *room = buf_reserve(out, size);
    const int result =
        room ? uncompress((Bytef *)room, &size, (const Bytef *)stored.data, (uLong)stored.size)
             : Z_MEM_ERROR;
    const bool valid = result == Z_OK && size == place->size;
    buf_resize(out, valid ? size : 0);
    if (result == Z_MEM_ERROR)
        return fail_memory(error);
    return valid || damaged(entry, error, "a section does not inflate to its stated size");
}

bool entry_read(const struct entry *entry, enum section section, struct buf *out,
                struct error *error)
{
    const struct section_place *place = &entry->section[section];
    buf_resize(out, 0);
    if (place->offset == 0)
        return true;
    if (place->codec == CODEC_RAW)
        return place->size == place->stored_size ? read_stored(entry, place, out, error)
                                                 : damaged(entry, error, "a section has two sizes");
    if (place->codec != CODEC_ZLIB)
        return fail(error, FAULT_TOO_NEW, "%s uses codec %u, which this clcc does not know",
                    entry->path, place->codec);

    struct buf stored = {0};
    const bool done = read_stored(entry, place, &stored, error) &&
                      inflate_section(entry, place, buf_span(&stored), out, error);
    buf_free(&stored);
    return done;
}

bool entry_read_all(const struct entry *entry, struct sections *sections, struct error *error)
{
    for (enum section i = 0; i < SECTION_COUNT; i++)
        if (!entry_read(entry, i, &sections->at[i], error))
            return false;
    return true;
}

struct entry_content sections_content(const struct sections *sections, struct digest key)
{
    struct entry_content content = {.key = key};
    for (enum section i = 0; i < SECTION_COUNT; i++)
        content.section[i] = buf_span(&sections->at[i]);
    return content;
}

void sections_free(struct sections *sections)
{
    for (enum section i = 0; i < SECTION_COUNT; i++)
        buf_free(&sections->at[i]);
}

bool entry_check(const struct entry *entry, struct error *error)
{
    struct table table = open_table(entry);
    struct section_place place;
    struct buf content = {0};
    bool valid = true;
    for (enum section section; valid && next_row(&table, &section, &place);)
        valid = section < SECTION_COUNT ? entry_read(entry, section, &content, error)
                                        : read_stored(entry, &place, &content, error);
    buf_free(&content);
    return valid;
}

bool entry_check_rest(const struct entry *entry, struct error *error)
{
    struct buf stored = {0};
    bool valid = true;
    for (enum section section = SECTION_BINARY + 1; valid && section < SECTION_COUNT; section++)
        if (entry->section[section].offset && entry->section[section].stored_size <= CHEAP_TO_CHECK)
            valid = read_stored(entry, &entry->section[section], &stored, error);
    buf_free(&stored);
    return valid;
}

bool entry_has_binary(const struct entry *entry, struct error *error)
{
    return entry->section[SECTION_BINARY].size || damaged(entry, error, "it holds no binary");
}

void entry_touch(const struct entry *entry)
{
    file_touch(entry->bytes.fd);
}

void entry_close(struct entry *entry)
{
    if (entry->path)
        file_close(entry->bytes.fd);
    entry->path = NULL;
}

/* ---- Writing ---- */

/* Appends the payload and returns its codec. */
static enum codec add_payload(struct buf *out, struct span content, int level)
{
    uLongf size = compressBound((uLong)content.size);
    char *room = level && content.size >= WORTH_COMPRESSING ? buf_reserve(out, size) : NULL;
    if (room &&
        compress2((Bytef *)room, &size, (const Bytef *)content.data, (uLong)content.size, level) ==
            Z_OK &&
        size < content.size) {
        buf_resize(out, out->size + size);
        return CODEC_ZLIB;
    }
    buf_add(out, content);
    return CODEC_RAW;
}

static int level_for(enum section section, enum compression compression)
{
    if (compression == COMPRESS_NOTHING || section == SECTION_META ||
        (compression == COMPRESS_UNREAD && section <= SECTION_BINARY))
        return Z_NO_COMPRESSION;
    return compression == COMPRESS_TIGHTLY ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED;
}

/* Appends the compressed payload of an earlier entry, if it has this very content. Inflating it to
 * find out is far quicker than compressing. */
static bool add_earlier_payload(struct buf *out, struct span content, const struct entry *earlier,
                                enum section section)
{
    const struct section_place *place = &earlier->section[section];
    struct buf stored = {0};
    struct buf inflated = {0};
    const bool is_same = place->codec == CODEC_ZLIB && place->size == content.size &&
                         read_stored(earlier, place, &stored, NULL) &&
                         inflate_section(earlier, place, buf_span(&stored), &inflated, NULL) &&
                         span_equal(buf_span(&inflated), content);
    if (is_same)
        buf_add(out, buf_span(&stored));
    buf_free(&stored);
    buf_free(&inflated);
    return is_same;
}

bool entry_encode_again(const struct entry_content *content, enum compression compression,
                        const struct entry *earlier, struct buf *out, struct error *error)
{
    size_t count = 0;
    for (enum section i = 0; i < SECTION_COUNT; i++) {
        if (content->section[i].size > MAX_SECTION_SIZE)
            return fail(error, FAULT_TOO_LARGE, "section %s is larger than %d bytes", tags[i],
                        MAX_SECTION_SIZE);
        count += content->section[i].size > 0;
    }

    struct buf header = {0};
    buf_add_text(&header, MAGIC);
    buf_add_number(&header, ENTRY_VERSION, 4);
    buf_add_number(&header, count, 4);
    buf_add(&header, digest_span(&content->key));

    const size_t header_size = FIXED_SIZE + count * ROW_SIZE + 8;
    buf_resize(out, 0);
    buf_resize(out, buf_reserve(out, header_size) ? header_size : 0);
    for (enum section i = 0; i < SECTION_COUNT; i++) {
        if (content->section[i].size == 0)
            continue;
        const size_t start = out->size;
        const enum codec codec =
            earlier && add_earlier_payload(out, content->section[i], earlier, i)
                ? CODEC_ZLIB
                : add_payload(out, content->section[i], level_for(i, compression));
        buf_add_text(&header, tags[i]);
        buf_add_number(&header, codec, 4);
        buf_add_number(&header, out->size - start, 8);
        buf_add_number(&header, content->section[i].size, 8);
        buf_add_number(&header, checksum_of(span_after(buf_span(out), start)), 8);
    }
    buf_add_number(&header, checksum_of(buf_span(&header)), 8);

    const bool done = !header.failed && !out->failed;
    if (done)
        memcpy(out->data, header.data, header_size);
    buf_free(&header);
    return done || fail_memory(error);
}

bool entry_encode(const struct entry_content *content, enum compression compression,
                  struct buf *out, struct error *error)
{
    return entry_encode_again(content, compression, NULL, out, error);
}
