/* What became of a build on one target. Equal devices share one result.
 *
 * Only the functions here set a result's outcome, and they set its cause with it. Start from a
 * zeroed result, and free it whatever happened. */
#ifndef CLCC_FLOW_RESULT_H
#define CLCC_FLOW_RESULT_H

#include "store/journal.h"
#include "target/target.h"

/* What the compiler made, now or when the entry was stored. */
struct product {
    struct buf binary;
    struct buf machine_code;  /* the binary in a form that serves one driver better */
    bool has_no_machine_code; /* the worker has tried to make it, or the driver has refused it */
    struct buf kernels;       /* see store/kernels.h */
    struct buf local_sizes;   /* that the binary has code for */
    struct buf log;
    struct buf output;       /* what the driver printed meanwhile, if that was caught */
    struct buf told_options; /* a link's CL_PROGRAM_BUILD_OPTIONS, which each driver edits */
    struct buf assumes;      /* see store/meta.h */
    uint64_t compile_ns;
    uint64_t finish_ns;
};

/* How far the search for an entry has come. */
struct search {
    size_t next_location; /* where it goes on if the driver refuses the entry that was found */
    bool was_refused;     /* the entry that was found had replaced one that the driver refused */
    bool in_memory;       /* the entry is in a pack that the worker cannot see */
    bool replace;         /* a new entry is to replace the local one */
    bool was_asked_for;   /* the remote has been asked */
    bool fetched;         /* and has delivered the entry */
    size_t offers_tried;  /* of portable entries, once every location has been searched */
    struct digest portable_key; /* of the latest one that was found */
    struct error declined;      /* why the portable entries do not serve, if there are any */
};

struct result {
    cl_device_id device; /* the first that has this target; NULL if only the target is known */
    const struct target *target;
    struct digest key;
    struct buf key_fields;

    enum outcome outcome;
    struct cause cause; /* why it is not a plain hit */
    cl_int error;       /* the driver's code, after a failure */

    struct product product;
    struct search search;
};

struct cause cause_of(enum reason reason, const char *format, ...) PRINTF_LIKE(2, 3);

void result_hit(struct result *result);

/* The program is to be compiled and stored. */
void result_miss(struct result *result, struct cause cause);

/* The program is compiled, but not stored. */
void result_uncached(struct result *result, struct cause cause);

void result_failed(struct result *result, cl_int error, struct cause cause);

/* Takes over the outcome that a child process has reported. */
void result_reported(struct result *result, enum outcome outcome, struct cause cause);

static inline bool result_is_portable(const struct result *result)
{
    return result->outcome == OUTCOME_HIT && result->cause.reason == REASON_PORTABLE;
}

/* The key under which its entry is listed. */
static inline struct digest result_entry_key(const struct result *result)
{
    return result_is_portable(result) ? result->search.portable_key : result->key;
}

/* Whether a build with this outcome has an entry, or is about to get one. */
static inline bool outcome_is_cached(enum outcome outcome)
{
    return outcome == OUTCOME_HIT || outcome == OUTCOME_MISS;
}

void product_free_code(struct product *product);
void product_free(struct product *product);
void result_free(struct result *result);

#endif
