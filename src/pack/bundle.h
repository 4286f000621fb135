/* A bundle: a source and its headers, in a form that builds anywhere. Each header gets a numbered
 * name, which the directives that ask for it are rewritten to, so no path of the original tree
 * matters and no file of the user's can shadow one. A #line keeps the names in logs. */
#ifndef CLCC_PACK_BUNDLE_H
#define CLCC_PACK_BUNDLE_H

#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"
#include "share/share.h"

/* The program comes from readable_text. `embedded` is as in key/scan.h. False, with the reason, for
 * a program that cannot be moved. */
bool bundle_make(const struct program_text *program, struct buf *source, struct buf *embedded,
                 struct error *why);

/* Of the headers' texts, whatever their order and places. The system's are left out, since only
 * some drivers look there. */
struct digest headers_digest(struct span includes);

/* Of which text each include leads to, for a program from readable_text. */
struct digest layout_digest(struct span includes);

#endif
