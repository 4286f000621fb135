/* The entry file, version 1. Numbers are little-endian.
 *
 *     entry   = header, payload*
 *     header  = "CLCCENT\n", u32 version, u32 count, key[16], section[count], u64 checksum
 *     section = tag[4], u32 codec, u64 stored_size, u64 size, u64 checksum
 *
 * Payloads follow in the order of the table, without gaps, up to the end of the file. The
 * header's checksum covers the header before it, and a section's covers its stored bytes, so
 * every byte is covered. Readers skip sections that they do not know. docs/internals.md has the
 * sections' contents.
 *
 * To read: entry_open, entry_read for each section wanted, entry_close. A zeroed entry, and one
 * that failed to open, are safe to close. */
#ifndef CLCC_STORE_ENTRY_H
#define CLCC_STORE_ENTRY_H

#include "base/buf.h"
#include "base/hash.h"
#include "os/file.h"

enum {
    ENTRY_VERSION = 1,
    ENTRY_HEAD_SIZE = 4096 /* read at once: the header and, as a rule, the small sections */
};

/* In the order written: what a hit reads comes first. */
enum section {
    SECTION_META,
    SECTION_LOG,
    SECTION_KERNELS,
    SECTION_MACHINE_CODE,
    SECTION_BINARY,
    SECTION_KEY,
    SECTION_TARGET,
    SECTION_INCLUDES,
    SECTION_SOURCE,
    SECTION_HEADERS,
    SECTION_RECIPE,
    SECTION_JOB,
    SECTION_PROGRAM,
    SECTION_COUNT
};

struct entry_content {
    struct digest key;
    struct span section[SECTION_COUNT]; /* empty ones are left out */
};

enum compression {
    COMPRESS_NOTHING,
    COMPRESS_UNREAD,  /* what a hit does not read */
    COMPRESS_ALL,     /* but META */
    COMPRESS_TIGHTLY, /* the same, taking more time */
};

bool entry_encode(const struct entry_content *content, enum compression compression,
                  struct buf *out, struct error *error);

struct section_place {
    uint64_t offset;
    uint64_t stored_size;
    uint64_t size;
    uint64_t checksum;
    uint32_t codec;
};

struct entry {
    const char *path; /* borrowed; NULL while the entry is not open */
    struct region bytes;
    struct file_status status; /* of one that is a file of its own; else only its size */
    struct section_place section[SECTION_COUNT]; /* zeroed where absent */
    size_t head_size;
    char head[ENTRY_HEAD_SIZE];
};

/* As entry_encode, but a section that is unchanged in `earlier` is not compressed a second time.
 * That one may be NULL or damaged, and is to have been written with the same `compression`. */
bool entry_encode_again(const struct entry_content *content, enum compression compression,
                        const struct entry *earlier, struct buf *out, struct error *error);

/* Checks the header, and that the file holds `key`. The fault is FAULT_ABSENT, FAULT_CORRUPT,
 * FAULT_TOO_NEW or the system's. */
bool entry_open(struct entry *entry, const char *path, struct digest key, struct error *error);

/* The same for one inside a pack. It takes a descriptor of its own. */
bool entry_open_within(struct entry *entry, const char *path, struct region bytes,
                       struct digest key, struct error *error);

/* The same check of one's first ENTRY_HEAD_SIZE bytes, which gives its whole size. */
bool entry_stated_size(struct span start, const char *path, struct digest key, uint64_t *size,
                       struct error *error);

/* Replaces `out` with the checked content. An absent section reads as empty. */
bool entry_read(const struct entry *entry, enum section section, struct buf *out,
                struct error *error);

/* Zeroed, it is empty. */
struct sections {
    struct buf at[SECTION_COUNT];
};

bool entry_read_all(const struct entry *entry, struct sections *sections, struct error *error);
struct entry_content sections_content(const struct sections *sections, struct digest key);
void sections_free(struct sections *sections);

/* Reads and checks every section, unknown ones too. */
bool entry_check(const struct entry *entry, struct error *error);

/* Checks those sections after the binary that are small enough to cost a hit next to nothing.
 * An entry whose source or includes are damaged then gets replaced, like any other. */
bool entry_check_rest(const struct entry *entry, struct error *error);

/* What sets an entry apart from the records that share its format. */
bool entry_has_binary(const struct entry *entry, struct error *error);

/* Marks the entry as just used. A failure is of no consequence. */
void entry_touch(const struct entry *entry);

void entry_close(struct entry *entry);

#endif
