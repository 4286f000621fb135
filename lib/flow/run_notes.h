/* What a command under `clcc run --summary` tells clcc about itself.
 *
 * The variable below names a folder, which gets a journal of that run alone, and a file of notes.
 * The notes say what a journal cannot, and need no cache. The file is a record (base/record.h) to
 * which each note is appended with one write. A note is a field, and its value is a record:
 *
 *     compiling   build, name       the driver's compiler has been called
 *     compiled    build             and has returned
 *     not-hit     outcome, reason, detail, name
 *     binary                        the layer has seen a program being made from binaries
 *     library                       a build has come through the library or the tool, whose
 *                                   binaries are clcc's own
 *
 * Every note also has the field `application`. Without the variable, these functions do nothing. */
#ifndef CLCC_FLOW_RUN_NOTES_H
#define CLCC_FLOW_RUN_NOTES_H

#include "flow/build.h"

#define SUMMARY_VARIABLE "CLCC_RUN_JOURNAL"

/* The tool creates this file in the folder. */
#define RUN_NOTES_FILE "notes"

#define RUN_NOTE_COMPILING "compiling"
#define RUN_NOTE_COMPILED "compiled"
#define RUN_NOTE_NOT_HIT "not-hit"
#define RUN_NOTE_BINARY "binary"
#define RUN_NOTE_LIBRARY "library"

enum {
    RUN_NOTES_FULL = 32 * 1024 * 1024 /* nothing is added to a file of this size */
};

void run_note_compiling(const struct build *build);
void run_note_compiled(const struct build *build);
void run_note_binary(void);

/* For a build that has ended. `lines` are its lines of the journal. */
void run_note_results(const struct build *build, struct span lines);

#endif
