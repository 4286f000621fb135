/* What an application has built under one stand-in, what of it goes into the pack, and the table
 * that tells the user. Everything lives in the tool's arena. */
#ifndef CLCC_STAND_IN_TALLY_H
#define CLCC_STAND_IN_TALLY_H

#include "os/tool/signals.h"
#include "pack/packer.h"
#include "stand_in/description.h"

/* One program, however often it was built. */
struct tallied {
    struct digest key;
    enum stage stage;
    const char *name;
    uint64_t compile_ns;  /* 0 if the cache had it */
    const char *failure;  /* why the application was told that it failed, or NULL */
    bool has_entry;       /* it is to be packed; without a compiler, even one that has failed */
    const char *left_out; /* why it is not packed although it was built, or NULL */
    const char *tie;      /* why it will miss on other machines, or NULL */
};

/* Start from a zeroed one, and set the first group. */
struct tally {
    const struct description *description;
    const struct target *described; /* that of description_device */
    const char *no_compiler;        /* why its programs are only recorded, or NULL */

    VEC(struct tallied *) programs;
    struct map by_key;
    text_list troubles;  /* of the real device */
    bool lacks_features; /* that has refused a program which the target takes */
    /* The application has neither built nor launched anything since a build failed. */
    bool has_given_up;
    bool has_old_binaries; /* it has loaded some that it had kept from an earlier run */
    struct command_end end;
};

/* Notes a build that has ended, and returns whether it is that of a new program. */
bool tally_build(struct tally *tally, const struct build *build);

/* These take the stand-in's messages of those kinds. A trouble is also printed at once. */
void tally_verdict(struct tally *tally, struct span news);
void tally_trouble(struct tally *tally, struct span news);

/* Returns the number of entries that it has added. */
size_t tally_pack(struct tally *tally, struct packer *packer);

/* What the run should exit with. */
int tally_status(const struct tally *tally);

/* Says why programs may be missing, or gives NULL. */
const char *tally_cut_short(const struct tally *tally);

/* Prints to stderr, since stdout is the application's. `place` is where the recording is, or NULL.
 */
void tally_print(const struct tally *tally, const char *place);
json_t *tally_json(const struct tally *tally);

#endif
