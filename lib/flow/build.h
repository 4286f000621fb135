/* One build: a plan, and a result for each of its targets.
 *
 * build_plan makes the plan and the keys, which do not change afterwards. Four calls do the rest:
 *
 *     build_find      looks for the entries
 *     build_load      gives their binaries to the driver
 *     build_compile   runs the compiler
 *     build_store     stores what build_take has got from it
 *
 * None of them knows its caller, or starts the worker. serve/serve.h composes them for an
 * application, and the tool's backend/driver.h for a child of the tool.
 *
 * Start from a zeroed build, and call build_free whatever happened. Trouble with the cache never
 * fails a build. It becomes the cause of a miss or of an uncached build. */
#ifndef CLCC_FLOW_BUILD_H
#define CLCC_FLOW_BUILD_H

#include "key/recipe.h"
#include "key/scan.h"
#include "opencl/query.h"
#include "store/cache.h"
#include "store/compile_lock.h"
#include "store/journal.h"
#include "target/target.h"

/* ---- The plan ---- */

/* What a link inherits from its inputs, which may be gone by the time that it is needed. */
struct traits {
    bool reads_files;      /* a source has an include */
    bool has_flags;        /* a source has options other than macros and folders */
    bool uneven_groups;    /* a launch's global size need not be a multiple of its local size */
    bool asks_even_groups; /* -cl-uniform-work-group-size was given */
};

struct plan {
    struct recipe recipe;
    struct device_list devices;    /* a device is NULL if only its target is known */
    const struct target **targets; /* of each device */
    const struct vendor *vendor;   /* the devices are of one platform */
    uint64_t time_ns;
    const char *directory;   /* the working directory */
    const char *option_text; /* the source file's folder, then the recipe's options; may be NULL */
    struct options options;
    struct scan scan;
    struct traits traits;
    bool is_module;            /* the source is SPIR-V */
    bool is_executable;        /* it makes no object and no library */
    bool sourceless;           /* nothing can be compiled, so any binary that loads will do */
    struct digest recipe_id;   /* see pack/offers.h; zero if an input has none */
    VEC(struct digest) offers; /* the ids under which packs may offer portable entries */
};

/* Returns a name for people: the source file, the files of a link, or NULL. */
const char *plan_label(const struct plan *plan, struct arena *arena);

/* ---- Results ---- */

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

void product_free_code(struct product *product);
void product_free(struct product *product);

/* The cause of a plain miss. */
#define NO_SUCH_ENTRY "no entry has this key"

/* How far the search for an entry has come. */
struct search {
    size_t next_location;  /* where it goes on if the driver refuses the entry that was found */
    bool was_refused;      /* the entry that was found had replaced one that the driver refused */
    bool in_memory;        /* the entry is in a pack that the worker cannot see */
    bool replace;          /* a new entry is to replace the local one */
    bool was_asked_for;    /* the remote has been asked */
    bool fetched;          /* and has delivered the entry */
    size_t offers_tried;   /* of portable entries, once every location has been searched */
    struct error declined; /* why the portable entries do not serve, if there are any */
};

/* What became of a build on one target. Equal devices share one result. It starts as a miss, or as
 * uncached. */
struct result {
    /* From the plan. */
    struct _cl_device_id *const device; /* the first that has this target; may be NULL */
    const struct target *const target;
    const struct digest key;
    const struct span key_fields;

    enum outcome outcome;
    struct cause cause; /* why it is not a plain hit */
    cl_int error;       /* the driver's code, after a failure */
    /* The key that its entry is listed under. That is another than `key` for a portable entry, and
     * if a child has compiled the files after they changed. */
    struct digest entry_key;
    struct product product;
    struct search search;
    struct buf refused_kernels; /* of entries that the driver has refused */
};

/* The program is to be compiled and stored. */
void result_miss(struct result *result, struct cause cause);

/* The program is compiled, but not stored. */
void result_uncached(struct result *result, struct cause cause);

void result_failed(struct result *result, cl_int error, struct cause cause);

/* Takes over what another process has made of this result. */
void result_adopt(struct result *result, struct digest entry_key, enum outcome outcome,
                  struct cause cause);

static inline bool result_is_portable(const struct result *result)
{
    return result->outcome == OUTCOME_HIT && result->cause.reason == REASON_PORTABLE;
}

/* ---- The build ---- */

struct build {
    const struct cache *cache;
    const struct plan *plan;
    VEC(struct result *) results;
    struct link_input *inputs; /* see link.h */
    size_t input_count;
    /* If this has a reason, the keys only name the logs, and prove nothing. It may get one during
     * the build, as when a header changes. */
    struct cause uncached;

    bool takes_portable; /* as the latest build_find was told */
    uint64_t load_ns;
    uint64_t waited_ns;        /* for other processes */
    cl_program failed_program; /* of a link; whoever takes it leaves NULL */
    bool is_reloaded;          /* the program was compiled, and then loaded from its binary */
    struct arena arena;
};

struct build_request {
    const struct cache *cache;
    struct recipe recipe;
    struct device_list devices; /* of one platform, and in their context's order */
    /* In the place of `devices`, a target that is known already. Without a device, it can be looked
     * up, and compiled by build_compile_offline. */
    const struct target *target;
    cl_device_id device;
    struct link_input *inputs; /* of a link that has no units; the build releases them */
    size_t input_count;
    struct header_table *headers; /* builds that share one read each header once; may be NULL */
    uint64_t time_ns;             /* when the build began, or 0 for now */
};

/* It compiles nothing and reads no entry. It fails only for an invalid device, or without memory.
 */
cl_int build_plan(struct build *build, const struct build_request *request);

/* Plans for a program that packs know by name. The request has its options and no source, and the
 * keys are those in the index. `lacking` gets a result that the index has no key for, or NULL. */
struct program_index;
cl_int build_plan_packed(struct build *build, const struct build_request *request,
                         struct program_index *index, const struct result **lacking);

/* Returns NULL for a device that is not one of the build's. */
struct result *build_result(const struct build *build, cl_device_id device);

/* Gives one of the build's devices a result that it shares with no other. NULL without memory. */
struct result *build_separate_result(struct build *build, cl_device_id device);

/* Makes the build uncached, unless it is so already. */
void build_distrust(struct build *build, struct cause cause);

/* All of a build's waits for other processes together stay within `lock_wait`. This is what is
 * left. */
uint64_t build_patience(const struct build *build);

/* These free what a build that is kept for long no longer needs. After the last, the results still
 * have their outcomes, logs and kernels. */
void build_release_inputs(struct build *build);
void build_release_scan(struct build *build);
void build_slim(struct build *build);

void build_free(struct build *build);

/* ---- Find ---- */

enum find_scope {
    FIND_HERE = 0,          /* the exact entries of the cache's folder and its other locations */
    FIND_PORTABLE = 1 << 0, /* also portable entries: see find.c */
    FIND_REMOTE = 1 << 1,
};

/* Fills each result from the first sound entry, and returns whether all are hits. A miss keeps any
 * cause that it has. `scope` is a set of enum find_scope. This needs no context. */
bool build_find(struct build *build, unsigned scope);

/* Tells the misses what an earlier search has found out. */
void build_recall_search(struct build *build, struct cause cause, bool replace, bool was_asked_for);

/* Looks in the local folder alone, where another process may have stored the entry meanwhile. */
bool build_find_again(const struct build *build, struct result *result);

/* Fills a zeroed product from the local entry with that key. */
bool build_read_local(const struct build *build, struct digest key, struct product *product);

/* Whether a miss may wait for another process that compiles the same key. */
bool build_may_wait(const struct build *build, const struct result *result);

/* Takes the key's compile lock, and returns whether the miss has become a hit meanwhile. Release
 * the lock once the entry is stored. A build locks at most one key, and a link locks its own before
 * those of its units, so no two builds can wait for each other. */
bool build_wait(struct build *build, struct result *result, struct compile_lock *lock);

/* Whether the result is a miss, and there is a remote that has not been asked for it. */
bool fetch_is_due(const struct cache *cache, const struct result *result);

/* Returns false, with the cause, if the remote is not to be asked now. */
bool fetch_may_ask(const struct cache *cache, struct cause *cause);

/* Asks, in one question, for all the results that are due. They may be of many builds. Afterwards
 * either the next build_find gives a hit, or the result's cause says what the remote answered. */
void fetch_results(const struct cache *cache, struct result *const *results, size_t count);

/* Finds, among the portable entries, a SPIR-V module that suits every device of the build. */
bool build_find_module(const struct build *build, struct buf *module, struct error *why);

/* Whether the entry still lacks its machine code or the descriptions of its kernels. */
bool build_is_unfinished(const struct build *build, const struct result *result);

/* ---- Load ---- */

enum argument_info {
    ARGUMENTS_FROM_DRIVER,  /* a program that cannot tell them when it should will not do */
    ARGUMENTS_FROM_ENTRIES, /* the caller answers such queries from the results' kernels */
};

/* Whether every result has a binary. */
bool build_has_binaries(const struct build *build);

/* Whether any result is a portable hit. */
bool build_has_portable(const struct build *build);

/* Loads the program for all devices. An entry that the driver refuses is passed over for the next.
 * This returns NULL if a binary is missing or will not do; the results then say what to compile. */
cl_program build_load(struct build *build, cl_context context, enum argument_info arguments,
                      cl_int *status);

/* Makes every result that has a binary uncached, so that the source must serve it. */
void build_drop_binaries(struct build *build, const struct cause *cause);

/* ---- Compile ---- */

struct compilation {
    cl_context context;
    struct device_list devices; /* some or all of the plan's */
    cl_program program;         /* the application's own; if NULL, clcc makes one */
    bool in_own_folder;         /* the driver must share the build's files with no other build */
    bool describes_fully;       /* the kernels are described even where that is slow */
};

/* Builds from source, and returns a reference to the program, or NULL if that fails. The result of
 * each device gets its log and its outcome. If a header or a variable has changed since the plan
 * was made, the build becomes uncached. The units of a link come first: see link.h. */
cl_program build_compile(struct build *build, const struct compilation *compilation,
                         cl_int *status);

/* A compiler that is no driver. It gives the product its binary, log and kernels, and returns the
 * status that a driver would. */
struct driver_options;
typedef cl_int offline_compiler(const struct build *build, const struct driver_options *options,
                                struct product *product);

/* Does the work of both build_compile and build_take, for a build of one target. */
cl_int build_compile_offline(struct build *build, offline_compiler *compiler);

/* Whether the specialization constants are written into a copy of the module, because the driver's
 * binary might not keep them. The application's own program cannot then be the one to compile. */
bool plan_edits_module(const struct plan *plan);

/* ---- Store ---- */

/* Describes the compiled program's kernels in each result, or only names them where describing is
 * slow. A miss that cannot be stored, or whose binary no process could take, becomes uncached. */
void build_describe(struct build *build, const struct compilation *compilation, cl_program program);

/* Gives each miss its binary, and describes the kernels. On some drivers this is slow. */
void build_take(struct build *build, const struct compilation *compilation, cl_program program);

/* May change the sections of an entry that is about to be written. */
typedef void entry_editor(struct entry_content *content, struct arena *arena);

/* Stores a miss as an entry. A failed or uncached build is stored as a record, for the sake of its
 * log. A miss that cannot be stored becomes uncached. `edit` may be NULL. */
void build_store(struct build *build, struct result *result, entry_editor *edit);

/* After a portable hit that lacks machine code, gives the result of a local copy of the entry, in
 * which that can be made. Only build_find reaches the copy, since its key follows from the portable
 * entry's. Otherwise it returns NULL. Free the result's product. */
struct result *build_store_local_copy(struct build *build, const struct result *result);

#endif
