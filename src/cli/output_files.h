/* The files that a command writes for its user. No output takes the place of an input, and each is
 * whole or absent.
 *
 * Whatever reads a file for the command calls input_note. A command calls output_file_check before
 * any work, to fail early, and output_file_write at its end, when all inputs are known. */
#ifndef CLCC_CLI_OUTPUT_FILES_H
#define CLCC_CLI_OUTPUT_FILES_H

#include "key/scan_graph.h"

void input_note(const char *path);

/* Notes the headers that the scan has found. */
void input_note_headers(const struct scan *scan);

struct output_file {
    const char *path;
    const char *option; /* that names it, for messages */
    /* What a file of this kind starts with. A file that is there and does not is left alone. With
     * NULL, that holds for a file whose name is that of a source. */
    const char *mark;
};

/* Exits if the file must not be written. */
void output_file_check(struct output_file file);

/* Checks again, and exits on failure. A device or a pipe is written to, a link is followed, and a
 * file that is replaced keeps its permissions. */
void output_file_write(struct output_file file, struct span bytes);

#endif
