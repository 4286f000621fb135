/* How `clcc run --target` and the stand-in driver in its application talk. All that they exchange
 * are records (base/record.h).
 *
 * STAND_IN_VARIABLE names a private folder. Its file STAND_IN_SETUP has these fields:
 *
 *     answers     a field for each query that the device answers, named by answer_field; of
 *                 several with one name, a caller gets the first that it has room for
 *     driver      the library of the real device that runs the kernels
 *     vendor      its name in the table of vendors
 *     platform    that device's platform, by its name
 *     device      and its position there
 *
 * For each question, the driver connects to the folder's STAND_IN_SOCKET, sends a record, stops
 * sending, and reads the reply to its end. So threads and processes share nothing. The field
 * "kind" says what is asked:
 *
 * KIND_BUILD has a "recipe" (key/recipe.h), its working "directory", and for a link the "input" key
 * of each unit. The reply has:
 *
 *     error       the OpenCL code without its sign; 0 for success
 *     log, key
 *     kernels     see store/kernels.h
 *     executable  1 unless it is an object or a library
 *     unjudged    1 if the target has no compiler, so that the real device must give the verdict
 *     source      what the real device is to build, with an -I for each "folder"
 *     options     for that; of several, the first that it takes
 *     stubs       1 if it uses what only a GPU may have; with STUBS_MACRO, stubs take that place
 *     spared      a list of words, with the kernels that reach no stub
 *     header      the "path" and "digest" of each file that it reads from the original place
 *
 * KIND_BINARY has a "key". The reply is the target's binary itself, or empty.
 *
 * The rest have no reply. KIND_VERDICT has the "key", "error", "log" and "kernels" of an unjudged
 * build. KIND_TROUBLE has a "text" for the user, and perhaps a "log". KIND_LAUNCH says that a
 * kernel has been launched since a build failed. KIND_OLD_BINARY says that the application has
 * loaded a binary from an earlier run. */
#ifndef CLCC_STAND_IN_PROTOCOL_H
#define CLCC_STAND_IN_PROTOCOL_H

#include <stdio.h>

#include "base/record.h"

#define STAND_IN_LIBRARY "libclcc-stand-in.so"
#define STAND_IN_VARIABLE "CLCC_RUN_STAND_IN"
#define STUBS_MACRO "CLCC_WITH_STUBS"
#define STAND_IN_SETUP "setup"
#define STAND_IN_SOCKET "socket"

enum question_kind {
    KIND_BUILD,
    KIND_BINARY,
    KIND_VERDICT,
    KIND_TROUBLE,
    KIND_LAUNCH,
    KIND_OLD_BINARY,
};

struct answer_field {
    char text[sizeof "ffffffff"];
};

static inline struct answer_field answer_field(uint32_t query)
{
    struct answer_field field;
    snprintf(field.text, sizeof field.text, "%x", (unsigned)query);
    return field;
}

/* These give nothing, or 0, for a query that has no answer. */

static inline struct span answer_bytes(struct span answers, uint32_t query)
{
    return record_get(answers, answer_field(query).text);
}

static inline const char *answer_text(struct span answers, uint32_t query)
{
    return answer_bytes(answers, query).data;
}

static inline uint64_t answer_number(struct span answers, uint32_t query)
{
    const struct span bytes = span_first(answer_bytes(answers, query), sizeof(uint64_t));
    return cursor_number(&(struct cursor){.rest = bytes}, bytes.size);
}

#endif
