/* Records: lists of named values. Key input, entry sections and worker messages are all records.
 *
 *     record = field*
 *     field  = u8 name_size, name, u32 value_size, value, u8 0
 *
 * Names may repeat, and readers skip the ones they do not know. Numbers are decimal text. A value
 * may be a record itself. The closing 0 lets a reader use any value as a C string, in place. */
#ifndef CLCC_BASE_RECORD_H
#define CLCC_BASE_RECORD_H

#include "base/buf.h"
#include "base/cursor.h"

struct field {
    struct span name;
    struct span value;
};

void record_add(struct buf *record, const char *name, struct span value);
void record_add_text(struct buf *record, const char *name, const char *text);
void record_add_number(struct buf *record, const char *name, uint64_t number);

/* Adds what was written to `value`, passes its failure on, and empties it for the next use. */
void record_add_buf(struct buf *record, const char *name, struct buf *value);

/* Gives the first field called `name` this value, or adds one. `value` lies elsewhere. */
void record_set(struct buf *record, const char *name, struct span value);

/* False at the end, and at a malformed field, which sets the cursor's `failed`. */
bool record_next(struct cursor *cursor, struct field *field);

/* The value of the next field called `name`. */
bool record_next_named(struct cursor *cursor, const char *name, struct span *value);

/* The first value called `name`: empty, or 0, when there is none. */
struct span record_get(struct span record, const char *name);
const char *record_text(struct span record, const char *name);
uint64_t record_number(struct span record, const char *name);

/* Reads decimal digits, and nothing else. False when there are none or they overflow. */
bool parse_number(struct span text, uint64_t *number);

#endif
