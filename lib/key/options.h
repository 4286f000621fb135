/* Build options, as an ordered list.
 *
 * The parser does not judge whether a driver will accept an option. It decides what each one
 * means for the key, and gives up (`unknown`) on any that might read a file it cannot follow.
 * Everything lives in the arena, and in the parsed strings, which must outlive the list. */
#ifndef CLCC_KEY_OPTIONS_H
#define CLCC_KEY_OPTIONS_H

#include "base/arena.h"
#include "base/buf.h"

enum option_kind {
    OPTION_FLAG,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_FOLDER,    /* -I */
    OPTION_INCLUDE,   /* -include */
    OPTION_SEPARATOR, /* white space other than spaces: only some drivers split at it */
};

enum folder_spelling {
    FOLDER_PLAIN,   /* every driver takes it as that folder and nothing else */
    FOLDER_AWKWARD, /* drivers might disagree about it, so it stays in the key */
    FOLDER_ALIASED, /* awkward, but the driver will be given a plain name for it */
};

struct option_item {
    enum option_kind kind;
    struct span whole;           /* as typed, with its flag */
    struct span typed;           /* the argument as typed; for a flag, the flag */
    const char *value;           /* `typed` without its quoting */
    bool from_driver;            /* from a variable that the driver reads */
    enum folder_spelling folder; /* for OPTION_FOLDER */
};

struct options {
    VEC(struct option_item) items;
    const char *unknown; /* the first option that rules caching out, or NULL */
    bool debug_info;     /* -g: paths reach the binary */
    bool argument_info;  /* -cl-kernel-arg-info */
};

/* Appends the options of `text`, which may be NULL. */
void options_parse(struct options *options, struct arena *arena, const char *text,
                   bool from_driver);

/* Appends an -I option that options_parse reads back as `folder`, whatever bytes it holds. */
void options_write_folder(struct buf *text, const char *folder);

#endif
