/* The one flow behind every door: recipe -> key -> look up -> load, or compile -> keep.
 *
 * build_plan makes the keys. build_run does all the rest, for a caller that wants a program. The
 * tool calls the single steps instead, because it looks up in one process and compiles in
 * another. Start from a zeroed build, do not move it, and build_free it whatever happened.
 *
 * No trouble with the cache fails a build: it becomes the cause of a miss or of an uncached one. */
#ifndef CLCC_BUILD_BUILD_H
#define CLCC_BUILD_BUILD_H

#include "build/cache.h"
#include "build/recipe.h"
#include "driver/query.h"
#include "driver/target.h"
#include "key/scan.h"
#include "store/claim.h"
#include "store/journal.h"

/* What the layer shares with `clcc run`: a copy of OPENCL_LAYERS, and a second folder for a
 * journal, of this run alone. */
#define LAYERS_COPY_VARIABLE "CLCC_RUN_LAYERS"
#define SUMMARY_VARIABLE "CLCC_RUN_JOURNAL"

/* What became of one target. Equal devices share a result. */
struct result {
    cl_device_id device; /* the first that has this target */
    const struct target *target;
    struct digest key;
    struct buf key_fields;

    enum outcome outcome;
    struct cause cause;  /* of anything but a hit */
    cl_int error;        /* of a failure */
    uint64_t compile_ns; /* now or, on a hit, when the entry was made */
    uint64_t finish_ns;
    struct buf log;          /* the driver's */
    struct buf output;       /* what the driver printed meanwhile, where that was caught */
    struct buf told_options; /* a link's CL_PROGRAM_BUILD_OPTIONS, which each driver edits */
    struct buf kernels;      /* see driver/kernels.h */
    struct buf binary;       /* from the cache, or just taken */
    struct buf cubin;        /* from the cache: `binary`, finished */
    struct buf local_sizes;  /* that `binary` is finished for */

    size_t next_place;  /* where the look-up goes on */
    bool was_refused;   /* the entry found had itself replaced one that the driver refused */
    bool in_memory;     /* the entry is in a pack that no worker can see */
    bool has_no_cubin;  /* a worker has tried to make one */
    bool replace;       /* the local entry, if any, is to make way */
    bool was_asked_for; /* at the remote */
    bool fetched;       /* from there, by this build */
};

struct build_device {
    cl_device_id id;
    struct result *result;
};

struct build {
    const struct cache *cache;
    struct recipe recipe;
    struct arena arena;
    uint64_t time_ns;
    const char *directory;   /* the working directory */
    const char *option_text; /* the recipe's options, after the file's folder; may be NULL */
    struct options options;
    struct scan scan;
    struct cause uncached; /* not REASON_NONE: the keys name the records, and prove nothing */

    VEC(struct build_device) devices; /* in the order given */
    VEC(struct result *) results;     /* one per distinct target */
    uint64_t load_ns;
    bool is_module;            /* the source is SPIR-V */
    cl_program failed_program; /* what a failed link of the layer's gave; build_free releases it */
    bool sourceless;           /* nothing can be compiled, so any binary that loads will do */
};

/* The devices are of one platform, and in their context's order. `headers` may be NULL.
 * Fails only for an invalid device or without memory. */
cl_int build_plan(struct build *build, const struct cache *cache, const struct recipe *recipe,
                  struct device_list devices, struct header_table *headers);

/* False for an object or a library. */
bool build_makes_executable(const struct build *build);

/* For people: the file, a link's files, or NULL. */
const char *build_label(const struct build *build, struct arena *arena);

/* Finds the next sound entry and fills the result from it, as a hit. Otherwise sets the cause. */
bool build_look_up(const struct build *build, struct result *result);

/* The same in the local directory alone, where another process may have stored one meanwhile. */
bool build_look_again(const struct build *build, struct result *result);

/* Whether every result has an entry, here or at the remote. The look-ups start anew afterwards. */
bool build_is_cached(const struct build *build);

/* For a result that has missed: waits while another compiles it, and looks again. After false, the
 * claim is released once the entry has been stored. */
bool build_await(const struct build *build, struct result *result, struct claim *claim);

/* Whether the entry, found or just stored, lacks its cubin or its kernels' descriptions. */
bool build_is_unfinished(const struct build *build, const struct result *result);

/* Builds from source for `devices`, which are among the plan's. Each of their results gets its
 * log and its outcome. NULL when the build fails. */
cl_program build_compile(struct build *build, cl_context context, struct device_list devices,
                         cl_int *status);

/* After that, each result gets its kernels' descriptions, or names where that is slow, and,
 * `with_binaries`, each miss its binary. A miss that cannot be stored becomes uncached. */
void build_take(struct build *build, cl_context context, cl_program program,
                struct device_list devices, bool with_binaries);

/* Stores a miss as an entry, and a failed or uncached build as a record of its log. A miss that
 * cannot be stored becomes uncached. */
void build_keep(struct build *build, struct result *result);

/* Counts the results in the journal, and traces them. */
void build_account(const struct build *build);

/* All of the above. A compile that hits loads nothing, and gives NULL with CL_SUCCESS. */
cl_program build_run(struct build *build, cl_context context, cl_int *status);

/* The same without compiling, and counted only if it gives a program. */
cl_program build_load(struct build *build, cl_context context, cl_int *status);

/* NULL for a device that is not the build's. */
struct result *build_result(const struct build *build, cl_device_id device);

/* Frees what only building needs. The results' outcomes, logs and kernels stay. */
void build_slim(struct build *build);

/* For a result that is not a build's. */
void result_free(struct result *result);

void build_free(struct build *build);

#endif
