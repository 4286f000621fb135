/* The first stage of a build: from a recipe and targets to keys. It compiles nothing, and reads no
 * entry. */
#ifndef CLCC_FLOW_PLAN_H
#define CLCC_FLOW_PLAN_H

#include "flow/build.h"

/* The devices must be of one platform, and in their context's order. Builds that share `headers`
 * read each header only once; it may be NULL. The policy is borrowed until build_free. Planning
 * fails only for an invalid device, or without memory. */
cl_int build_plan(struct build *build, const struct cache *cache, const struct policy *policy,
                  const struct recipe *recipe, struct device_list devices,
                  struct header_table *headers);

struct build_target {
    const struct target *target;
    cl_device_id device; /* may be NULL */
};

/* Plans for a target that is known already. Without a device, the build can be looked up, but only
 * a policy's compiler can run it. */
cl_int build_plan_target(struct build *build, const struct cache *cache,
                         const struct policy *policy, const struct recipe *recipe,
                         struct build_target target, struct header_table *headers);

/* Lets go of the programs and units that a link was made of. */
void build_release_inputs(struct build *build);

/* Frees what only building needs. The results keep their outcomes, logs and kernels. */
void build_slim(struct build *build);

void build_free(struct build *build);

#endif
