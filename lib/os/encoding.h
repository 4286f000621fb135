/* Text files as editors save them: with a byte order mark, or in UTF-16 or UTF-32. */
#ifndef CLCC_OS_ENCODING_H
#define CLCC_OS_ENCODING_H

#include "base/buf.h"
#include "base/error.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* Names the encoding of a wide text, as in "UTF-16LE". It gives NULL for UTF-8 and for every 8-bit
 * encoding. */
const char *encoding_wide(struct span text);

/* Converts wide text to UTF-8 and drops a byte order mark, in place. 8-bit text keeps its bytes.
 * `name` is for the message. */
bool encoding_clean(struct buf *text, const char *name, struct error *error);

#endif
