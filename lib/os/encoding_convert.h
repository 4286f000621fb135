/* The system's own conversion of wide text, for os/encoding.h. */
#ifndef CLCC_OS_ENCODING_CONVERT_H
#define CLCC_OS_ENCODING_CONVERT_H

#include "base/buf.h"
#include "base/error.h"

/* Converts text to UTF-8 in place, from UTF-16 or UTF-32 in either byte order. */
bool encoding_convert(struct buf *text, const char *encoding, const char *name,
                      struct error *error);

#endif
