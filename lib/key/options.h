/* Build options, as an ordered list.
 *
 * The parser does not judge whether a driver will accept an option. It decides what each one
 * means for the key, and gives up (`unknown`) on any that might read a file it cannot follow.
 * Everything lives in the arena, and in the parsed strings, which must outlive the list. */
#ifndef CLCC_KEY_OPTIONS_H
#define CLCC_KEY_OPTIONS_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/cause.h"
#include "vendor/vendor.h"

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
    FOLDER_QUOTED,  /* in quotes, which this driver is known to take */
    FOLDER_IGNORED, /* in quotes, and this driver does not search it; it stays in the key */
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

/* Whether the driver may read the folder as something other than what `value` says. */
static inline bool folder_is_doubtful(enum folder_spelling spelling)
{
    return spelling == FOLDER_IGNORED || spelling == FOLDER_AWKWARD;
}

struct options {
    /* Set these before parsing. */
    struct dialect dialect; /* of the driver */
    const char
        *trusted; /* the user's patterns for harmless options, with spaces between; or NULL */

    VEC(struct option_item) items;
    const char *unknown;     /* the first option that rules caching out, or NULL */
    const char *source_name; /* the name that an option gives to the source, or NULL */
    bool has_trusted;        /* an option is known only because the user trusts it */
    bool debug_info;         /* -g: paths reach the binary */
    bool argument_info;      /* -cl-kernel-arg-info */
};

/* Appends the options of `text`, which may be NULL. */
void options_parse(struct options *options, struct arena *arena, const char *text,
                   bool from_driver);

/* False, with the cause, if an option rules caching out. */
bool options_are_known(const struct options *options, struct cause *cause);

/* Appends an -I option that options_parse reads back as `folder`, whatever bytes it holds. */
void options_write_folder(struct buf *text, const char *folder);

#endif
