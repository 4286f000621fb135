#include "pool/room.h"

#include "cli/tool.h"
#include "os/clock.h"
#include "os/tool/memory.h"

#define MIB ((uint64_t)1 << 20)
#define USUAL_CHILD (400 * MIB)
#define RESERVE (128 * MIB)

/* The driver makes contexts largely one after another, this far apart. Those that are asked for
 * together are all ready only when the last one is, so they are started in turn. */
#define CONTEXT_NS (50 * NS_PER_MS)
/* It ends them one after another too. This is half of what each takes, since they work on
 * meanwhile. */
#define CONTEXT_END_NS (12 * NS_PER_MS)
#define CHILD_START_NS (350 * NS_PER_MS)
#define USUAL_STEP_NS (80 * NS_PER_MS)
#define LOOK_NS (40 * NS_PER_MS)

static bool has_memory(const struct pool *pool)
{
    const uint64_t each = pool->largest_child > USUAL_CHILD ? pool->largest_child : USUAL_CHILD;
    uint64_t needed = RESERVE + each;
    VEC_EACH(child, &pool->children)
        if (child->process.id && child->memory < each)
            needed += each - child->memory;
    return memory_free() >= needed;
}

/* What is left to do, at the pace of the steps so far. One that is running has taken at least as
 * long as it has run. */
static uint64_t work_left_ns(const struct pool *pool)
{
    uint64_t spent_ns = pool->spent_ns;
    uint64_t steps = pool->steps_done;
    uint64_t left = pool->to_come;
    for (const struct pool_step *step = pool->first; step; step = step->next)
        left++;
    VEC_EACH(child, &pool->children) {
        const uint64_t running_ns = child->step ? clock_ns() - child->started_ns : 0;
        const uint64_t start_ns = child->steps_done ? 0 : CHILD_START_NS;
        left += child->step != NULL;
        steps += running_ns > start_ns + USUAL_STEP_NS;
        spent_ns += running_ns > start_ns + USUAL_STEP_NS ? running_ns - start_ns : 0;
    }
    const uint64_t pace_ns = steps ? spent_ns / steps : 0;
    return left * (pace_ns > USUAL_STEP_NS ? pace_ns : USUAL_STEP_NS);
}

static size_t count_open_contexts(const struct pool *pool)
{
    size_t open = 0;
    VEC_EACH(child, &pool->children)
        open += child_is_in_service(child) && child->has_context;
    return open;
}

/* How much sooner the work ends with one context more than that many. */
static uint64_t gain_ns(const struct pool *pool, size_t contexts)
{
    return work_left_ns(pool) / (contexts * (contexts + 1));
}

uint64_t room_next_context_ns(const struct pool *pool)
{
    return pool->context_started_ns + CONTEXT_NS;
}

bool room_has_spare_context(const struct pool *pool)
{
    const size_t open = count_open_contexts(pool);
    if (open < 2)
        return false;
    if (!pool->first && !pool->to_come)
        return true;
    return !tool.has_jobs && gain_ns(pool, open - 1) < CONTEXT_END_NS;
}

/* A step's time goes with the size of its request, which holds the source. Even an empty source
 * takes as long as 3 KB do. */
static uint64_t weight_of(const struct pool_step *step)
{
    return step->message.size + 3000;
}

/* Whether the other contexts will be done well before the largest step that is running. A further
 * one would then only slow that step down. */
static bool waits_for_largest(const struct pool *pool, size_t open)
{
    uint64_t total = 0;
    uint64_t largest = 0;
    for (const struct pool_step *step = pool->first; step; step = step->next)
        total += weight_of(step);
    VEC_EACH(child, &pool->children) {
        const uint64_t weight = child->step ? weight_of(child->step) : 0;
        total += weight;
        largest = weight > largest ? weight : largest;
    }
    return !pool->to_come && (total - largest) * 5 <= (open - 1) * largest * 4;
}

static bool has_use_for_context(struct pool *pool, const struct pool_step *step)
{
    const size_t open = count_open_contexts(pool);
    if (open == 0)
        return true;
    if (clock_ns() < room_next_context_ns(pool) || gain_ns(pool, open) < CONTEXT_NS ||
        waits_for_largest(pool, open))
        return false;
    /* It is asked once, since later answers count the pool's own contexts as taken. */
    if (pool->most_contexts == 0)
        pool->most_contexts = step->count_contexts(step->device) + 1;
    return open + 1 < pool->most_contexts;
}

static size_t count_children(const struct pool *pool)
{
    size_t count = 0;
    VEC_EACH(child, &pool->children)
        count += child_is_in_service(child);
    return count;
}

bool room_for_child(struct pool *pool, const struct pool_step *step)
{
    const size_t count = count_children(pool);
    if (count == 0)
        return true;
    return count < pool->size && (!pool->fitting || count < pool->fitting) &&
           (tool.has_jobs ||
            ((!step->count_contexts || has_use_for_context(pool, step)) && has_memory(pool)));
}

bool room_for_guest(size_t (*count_contexts)(cl_device_id device))
{
    return memory_free() >= RESERVE + USUAL_CHILD && (!count_contexts || count_contexts(NULL) > 0);
}

struct child *room_find_excess(struct pool *pool)
{
    struct child *excess = NULL;
    size_t running = 0;
    if (clock_ns() - pool->looked_ns < LOOK_NS)
        return NULL;
    pool->looked_ns = clock_ns();
    VEC_EACH(child, &pool->children) {
        if (!child->step)
            continue;
        running++;
        child->memory = memory_of_process(child->process.id);
        if (child->memory > pool->largest_child)
            pool->largest_child = child->memory;
        /* The least work is lost with the latest. */
        if (!excess || child->started_ns > excess->started_ns)
            excess = child;
    }
    /* The user's only compiler may try its luck. */
    return excess && (running > 1 || excess->step->is_guest) && memory_free() < RESERVE ? excess
                                                                                        : NULL;
}
