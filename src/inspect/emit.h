/* -E, -S and --emit: getting a form of its code out of an entry, and where that is written. */
#ifndef CLCC_INSPECT_EMIT_H
#define CLCC_INSPECT_EMIT_H

#include "machine/devices.h"
#include "store/entry.h"

/* ---- Forms of code ----
 *
 * Getting a form of its code out of an entry. Nothing is compiled. */

enum emit_form {
    EMIT_NOTHING,
    EMIT_PREPROCESSED, /* this one comes from the source: see by_clang.h */
    EMIT_BINARY,
    EMIT_ASSEMBLY,
    EMIT_IR,
    EMIT_SPIRV,
};

/* Reads the value of --emit. It exits at a mistake. */
enum emit_form emit_form_named(const char *name);

/* Appends the form. If it cannot be had, it says why in one line, which starts with `label`. */
bool emit(enum emit_form form, const struct entry_content *entry, const char *label,
          struct buf *out);

/* ---- The files ---- */

/* The parts of an output's name. Those in which no two outputs differ are left out. */
struct output_name {
    const char *file;
    const char *variant; /* may be NULL */
    const char *device;
};

struct plain_file {
    struct output_name name;
    struct span content;
};

struct plain_files {
    enum emit_form form;
    const char *path; /* from -o: a file, a folder, or "-"; NULL for the working directory */
    bool are_several; /* several have been asked for, though fewer may come */
    VEC(struct plain_file) all;
};

/* Before any work: exits if the path cannot take the outputs, or is that of a source. */
void plain_files_check(const struct plain_files *files);

/* Takes over the buffer's content. */
void plain_files_add(struct plain_files *files, struct output_name name, struct buf *content);

/* Writes each file whole or not at all. Gives their paths. */
text_list plain_files_write(struct plain_files *files);

#endif
