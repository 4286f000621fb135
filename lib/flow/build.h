/* One build: a recipe, its targets, and a result for each target.
 *
 * Every build goes through the same stages, and each stage has a file in this folder:
 *
 *     plan.h      makes the keys
 *     look_up.h   finds entries here, portable.h in packs, and fetch.h at the remote
 *     compile.h   runs the driver's compiler for what is missing
 *     keep.h      stores the new entries
 *     account.h   counts what happened
 *
 * Call build_plan, then build_run (run.h), which does the rest, and then build_free whatever
 * happened. Start from a zeroed build, and do not move it.
 *
 * Trouble with the cache never fails a build. It becomes the cause of a miss or of an uncached
 * build. */
#ifndef CLCC_FLOW_BUILD_H
#define CLCC_FLOW_BUILD_H

#include "flow/policy.h"
#include "flow/result.h"
#include "key/recipe.h"
#include "key/scan.h"
#include "opencl/query.h"
#include "store/cache.h"

/* What a link inherits from its inputs, which may be gone by the time that it is needed. */
struct traits {
    bool reads_files;      /* a source has an include */
    bool has_flags;        /* a source has options other than macros and folders */
    bool uneven_groups;    /* a launch's global size need not be a multiple of its local size */
    bool asks_even_groups; /* -cl-uniform-work-group-size was given */
};

struct build_device {
    cl_device_id id; /* NULL if only the target is known */
    struct result *result;
};

struct build {
    const struct cache *cache;
    const struct policy *policy;
    struct recipe recipe;
    struct arena arena;

    /* The plan. */
    uint64_t time_ns;
    const char *directory;   /* the working directory */
    const char *option_text; /* the source file's folder, then the recipe's options; may be NULL */
    struct options options;
    struct scan scan;
    struct traits traits;
    bool is_module;  /* the source is SPIR-V */
    bool sourceless; /* nothing can be compiled, so any binary that loads will do */
    struct cause
        uncached; /* if this has a reason, the keys only name the logs, and prove nothing */
    struct digest recipe_id;          /* see pack/offers.h; zero if an input has none */
    VEC(struct digest) offers;        /* the ids under which packs may offer portable entries */
    VEC(struct build_device) devices; /* in the order given */
    VEC(struct result *) results;     /* one for each distinct target */

    /* The run. */
    uint64_t load_ns;
    uint64_t waited_ns;        /* for other processes */
    cl_program failed_program; /* see the policy's keeps_failed_link; build_free releases it */
    bool unique_salt; /* the driver must share the files of this source build with no other */
    bool is_reloaded; /* the program was compiled, and then loaded from its binary */
};

/* A build's devices are of one platform, so they have one vendor. */
static inline const struct vendor *build_vendor(const struct build *build)
{
    return build->results.at[0]->target->vendor;
}

/* All of a build's waits for other processes together stay within `lock_wait`. This is what is
 * left. */
uint64_t build_patience(const struct build *build);

/* Returns false for an object or a library. */
bool build_makes_executable(const struct build *build);

/* Returns a name for people: the source file, the files of a link, or NULL. */
const char *build_label(const struct build *build, struct arena *arena);

/* Returns the plan's devices, in the arena. The list is empty without memory. */
struct device_list build_devices(const struct build *build, struct arena *arena);

/* Returns NULL for a device that is not one of the build's. */
struct result *build_result(const struct build *build, cl_device_id device);

#endif
