/* A pack as C: `const unsigned char SYMBOL[]` and `const size_t SYMBOL_size`. */
#ifndef CLCC_PACK_C_ARRAY_H
#define CLCC_PACK_C_ARRAY_H

#include "base/buf.h"

/* How both files start. */
#define C_ARRAY_MARK "/* Written by clcc"

/* Keywords are not. */
bool is_c_identifier(const char *text);

void c_array_write_header(struct buf *out, const char *symbol);
void c_array_write_source(struct buf *out, const char *symbol, struct span pack);

#endif
