/* Text files as editors save them: with a byte order mark, which may be that of UTF-16 or UTF-32.
 */
#ifndef CLCC_OS_ENCODING_H
#define CLCC_OS_ENCODING_H

#include "base/buf.h"
#include "base/error.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* Names the encoding that a wide text's mark tells, as in "UTF-16LE". It gives NULL for any other
 * text. */
const char *encoding_wide(struct span text);

/* Converts wide text to UTF-8 and drops a byte order mark, in place. 8-bit text keeps its bytes.
 * Wide text without a mark is refused. `name` is for the message. */
bool encoding_clean(struct buf *text, const char *name, struct error *error);

#endif
