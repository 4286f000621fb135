/* Where -E, -S and --emit write. Add the outputs to a zeroed list, and write them at the end. */
#ifndef CLCC_INSPECT_PLAIN_FILES_H
#define CLCC_INSPECT_PLAIN_FILES_H

#include "inspect/emit.h"
#include "machine/devices.h"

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
