/* A back end is one way of compiling and finishing entries. Each fills in this table, in a folder
 * of its own, and registry.c lists them. No other code of the tool asks which one it is dealing
 * with.
 *
 * Every function except `compile` may be NULL. */
#ifndef CLCC_BACKEND_BACKEND_H
#define CLCC_BACKEND_BACKEND_H

#include "backend/step.h"
#include "base/buf.h"
#include "catalog/catalog.h"
#include "cli/json.h"
#include "flow/driver_options.h"
#include "key/mentions.h"
#include "machine/devices.h"
#include "store/entry.h"

/* What a step needs of the child that runs it. */
struct child_needs {
    bool scratch;         /* the drivers' caches lie in its scratch folder */
    bool alone;           /* a child that has run no other step, and will run none */
    struct buf variables; /* to add to its environment: see cli/environment.h */
};

/* How much compiling a hit still needs, as a word for JSON and as a sentence. */
struct finish_level {
    const char *word;
    const char *text;
};

struct diagnosis {
    const char *finding; /* continues the words "NAME has no device" */
    const char *cure;
    bool is_fatal; /* even if other drivers have devices */
};

struct backend {
    const char *vendor; /* the name in the library's table */

    bool runs_for_stand_ins; /* unless -d chooses another device */

    /* These run in the tool's first process. */

    /* NAME=VALUE settings that move the driver's cache into a child's scratch folder. */
    const char *const *scratch_variables;
    /* Completes a request before it is sent. `environment` is the one that the build came with. */
    void (*prepare)(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs);
    /* For a driver whose contexts are dear, this says how many fit into the device's free memory.
     * Without a device, it answers for the fullest one. */
    size_t (*count_contexts)(cl_device_id device);
    /* Adds to an entry what only another entry of the same key has. The new sections are in the
     * tool's arena. It returns false if nothing was added. */
    bool (*merge)(struct entry_content *entry, const struct entry_content *other);
    struct finish_level (*finish_level)(const struct stored *stored, struct span kernels);
    /* Explains why a platform has no device. It returns false for another vendor's platform, and if
     * it knows no reason. */
    bool (*diagnose)(const struct platform *platform, struct diagnosis *diagnosis);

    /* These run in a child. The last three are the steps, which return false after a fault. */

    bool (*is_exclusive)(cl_device_id device);
    bool (*compile)(struct step *step);
    bool (*finish)(struct step *step);
    bool (*specialize)(
        struct step *step); /* it must take at least one variant off the wanted list */
};

/* ---- Families ----
 *
 * A family is a way to compile for architectures that the machine need not have. `--target` names
 * an architecture, such as amd:gfx1030. Each family fills in this table, and registry.c lists them.
 *
 * Most families have a compiler that is no driver. The others steer an installed driver. Their
 * functions run in a child. */

struct architecture {
    const char *name;
    const char *cards;
    const char *models;  /* a list of words that stand for it, as in "rx6800"; may be NULL */
    const char *setting; /* the value of the family's variable */
};

struct family {
    const char *vendor;                       /* the name in the library's table */
    const struct architecture *architectures; /* the last has no name */
    const char *needs;                        /* what to install, as in "install X (Debian: x)" */
    const char *needs_newer;                  /* how to get a later compiler, or NULL */
    const char *variable;                     /* that tells a driver the architecture, or NULL */

    /* Adds the fields of the target's record. `driver` gets the device that is to compile, if any.
     * FAULT_ABSENT means that what the family needs is not installed, and FAULT_TOO_NEW that it is
     * too old. */
    bool (*describe)(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why);

    /* It only judges programs, and has no code for a pack. What a project requires of a device may
     * follow its names, each word after a '+'. */
    bool is_profile;

    /* The rest may be NULL. */

    const char *cards; /* a JSON array with descriptions of typical cards, for the stand-ins */
    /* Makes the description for a name that only `takes_name` knows. */
    json_t *(*unlisted_card)(const char *name);
    /* Its vendor's built-in functions in plain OpenCL C, for the device that runs a stand-in's
     * kernels. A program gets them if it holds the prefix. */
    const char *built_ins;
    const char *built_in_prefix;
    /* Whether a name that is not among its architectures may be one all the same. */
    bool (*takes_name)(const char *name);
    offline_compiler *compiler; /* the architecture is the target's `aim` */
    /* Gives a device macro's value, or "", if the target's record cannot tell it. It gives NULL if
     * the compiler fails. */
    const char *(*macro)(const struct build *build, struct span name);
    /* Makes the binary of a driver serve the architecture, or says why it cannot. */
    bool (*adapt)(struct build *build, cl_context context, struct error *why);
};

/* The makefile turns each vendor's cards.json into one of these strings. */
extern const char cards_amd[], cards_intel[], cards_nvidia[], cards_opencl[];

/* For `describe`. Finds a device of the vendor, which has that architecture if any has, and adds
 * its record. */
bool family_use_driver(const char *vendor, const char *architecture, struct buf *record,
                       const struct device **driver, struct error *why);

/* For `describe`. Adds the names of a compiler, and the identity of its files, as
 * identity_write_tools takes them. */
bool family_use_compiler(const char *name, const char *version, const char *const *files,
                         struct buf *record, struct error *why);

/* Returns the value of the build's -cl-std, as in "CL2.0", or the default. */
const char *standard_of(const struct plan *plan);

/* Whether the text occurs in the options, the source or a header, even inside a word or a comment.
 */
bool plan_holds_text(const struct plan *plan, const char *text);

/* Returns what follows the colon in the name of the build's architecture. */
const char *family_own_name(const struct build *build);

/* ---- Assumptions ----
 *
 * What an entry for an architecture assumes of a device: the value of each device macro that its
 * source mentions. See key/mentions.h. */

/* Gives "" for a macro that is not defined, and NULL if it cannot tell. */
typedef const char *macro_answer(const void *data, struct span name);

/* Adds a word NAME=VALUE for each device macro. */
bool assumptions_write(struct buf *assumes, const struct mentions *mentions, macro_answer *value,
                       const void *data, struct error *why);

/* ---- Inspectors ----
 *
 * An inspector looks inside one vendor's binaries. It needs an entry, and no device. Each fills in
 * this table, and registry.c lists them. Its functions run in the tool's first process, and may be
 * NULL. */

/* How many of a kernel's waves fit into one core of a GPU at a time. A wave is also called a warp
 * or a hardware thread, and a core a compute unit, a multiprocessor or a subslice. */
struct core_room {
    uint64_t waves; /* of any kernel */
    uint64_t waves_by_registers;
    uint64_t waves_by_scalar_registers;
    uint64_t groups;        /* of several waves */
    uint64_t single_groups; /* of one wave */
    uint64_t groups_by_local_memory;
    uint64_t largest_group; /* in work-items */
};

/* More than any core holds, and small enough to multiply. */
#define NO_LIMIT UINT64_C(0xffffffff)

static inline uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static inline uint64_t how_many_fit(uint64_t size, uint64_t room)
{
    return size ? room / size : NO_LIMIT;
}

struct inspector {
    const char *vendor; /* the name in the library's table */

    /* Appends the assembly text. `why` gets a whole reason. */
    bool (*disassemble)(const struct entry_content *entry, struct buf *text, struct error *why);

    /* Gives the LLVM bitcode or the SPIR-V that the binary holds, or nothing. */
    struct span (*intermediate)(struct span binary);

    /* Appends a "kernel" record for each kernel, with its "name" and those figures that the binary
     * tells. docs/internals.md lists their fields. One that is left out is taken from the entry's
     * descriptions, and FIGURE_NOT_TOLD prevents that. */
    void (*measure)(const struct entry_content *entry, struct buf *kernels);

    /* `kernel` has the figures, with "registers" among them. It returns false for an unknown chip.
     */
    bool (*find_room)(const struct entry_content *entry, struct span kernel,
                      struct core_room *room);
};

#define FIGURE_NOT_TOLD "-"

/* ---- Arguments ----
 *
 * Describing a kernel's argument from the words that a compiler has written into its binary. */

struct argument_words {
    const char *name;
    struct span type;
    const char *address;    /* holds "global", "local" or "constant", or else it is private */
    const char *access;     /* holds "read_only", "write_only" or "read_write", or none */
    const char *qualifiers; /* holds any of "const", "restrict", "volatile" and "pipe" */
};

/* Adds an "argument" field to a kernel's description. */
void kernel_add_argument(struct buf *kernel, const struct argument_words *words);

#endif
