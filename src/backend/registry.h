/* The lists of all back ends, families and inspectors. */
#ifndef CLCC_BACKEND_REGISTRY_H
#define CLCC_BACKEND_REGISTRY_H

#include "backend/backend.h"

extern const struct backend *const all_backends[]; /* it ends in NULL */

/* A vendor without a back end of its own gets the plain one, which finishes nothing. */
const struct backend *backend_for(const char *vendor);

extern const struct family *const all_families[]; /* it ends in NULL */

/* Patterns for the built-in functions of GPUs that a CPU device may lack. */
extern const char *const gpu_only_functions[];

struct family_member {
    const struct family *family; /* NULL if no architecture has the name */
    const struct architecture *architecture;
};

struct family_member family_find(const char *architecture);

static inline bool is_profile(const char *architecture)
{
    const struct family *family = family_find(architecture).family;
    return family && family->is_profile;
}

/* Whether people call a driver or its vendor by this word. */
bool is_vendor_word(const char *word);

/* Whether that word is one for the target's vendor, as "intel" is for both of Intel's drivers. */
bool vendor_word_fits(const char *word, const struct target *target);

/* The makers of the compilers that users of GPUs have. The last has no name. */
struct gpu_vendor {
    const char *name;
    const char *vendor; /* the name in the library's table; NULL if only its platform tells */
};

extern const struct gpu_vendor gpu_vendors[];

/* A vendor without an inspector gets an empty one. */
const struct inspector *inspector_for(const char *vendor);

#endif
