/* Getting a form of its code out of an entry. Nothing is compiled. */
#ifndef CLCC_INSPECT_EMIT_H
#define CLCC_INSPECT_EMIT_H

#include "store/entry.h"

enum emit_form {
    EMIT_NOTHING,
    EMIT_PREPROCESSED, /* this one comes from the source: see preprocess.h */
    EMIT_BINARY,
    EMIT_ASSEMBLY,
    EMIT_IR,
    EMIT_SPIRV,
};

/* Reads the value of --emit. It exits at a mistake. */
enum emit_form emit_form_named(const char *name);

/* As in ".s". */
const char *emit_suffix(enum emit_form form);

bool emit_is_text(enum emit_form form);

/* Appends the form. If it cannot be had, it says why in one line, which starts with `label`. */
bool emit(enum emit_form form, const struct entry_content *entry, const char *label,
          struct buf *out);

#endif
