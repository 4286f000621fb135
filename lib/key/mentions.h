/* What a program asks of its compiler through macros. A portable entry is made by one compiler and
 * serves in the place of another, so both must take the same branches. That is known for the device
 * macros (target/device_macros.h) that the program mentions, since their values are compared. Any
 * other question to the compiler keeps the program from being portable.
 *
 * Give each text and the options to a zeroed `struct mentions`, and free it in the end. The texts
 * must stay until then. */
#ifndef CLCC_KEY_MENTIONS_H
#define CLCC_KEY_MENTIONS_H

#include "base/error.h"
#include "key/scan_graph.h"

typedef VEC(struct span) span_list;

/* How far the conditions look into a macro. */
enum test {
    TEST_NONE,
    TEST_OF_NAME,
    TEST_OF_VALUE,
};

struct mentioned {
    span_list body; /* the names in its definitions */
    bool is_defined;
    bool is_set; /* by an option, which overrides the compiler */
    enum test test;
    bool may_open; /* ## may take it for a first piece */
};

struct mentions {
    struct buf device_macros; /* a list of words */

    struct arena arena;
    struct map words;       /* name -> struct mentioned */
    struct mentioned spare; /* stands for any name once memory has run out */
    span_list all;
    span_list tested;   /* the names in conditions */
    struct span pasted; /* a name that opens an extension's, whatever follows */
    bool pastes;
};

void mentions_add_text(struct mentions *mentions, struct span text);

/* Adds the options among a key's fields. */
void mentions_add_options(struct mentions *mentions, struct span key_fields);

/* Adds the texts of a scan, and the options of its key. */
void mentions_add_scan(struct mentions *mentions, const struct scan *scan, struct span key_fields);

/* The compilers in whose place an entry may serve. */
enum compilers {
    COMPILERS_OF_SAME_BUILD,
    COMPILERS_OF_SAME_VENDOR,
    COMPILERS_OF_ANY_VENDOR,
};

/* Whether the device macros decide every branch for those compilers. */
bool mentions_are_complete(struct mentions *mentions, enum compilers compilers, struct error *why);

void mentions_free(struct mentions *mentions);

#endif
