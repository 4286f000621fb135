#include "flow/crowd.h"

#include <stdatomic.h>

#include "flow/look_up.h"
#include "flow/queue.h"
#include "jobs/queue.h"
#include "os/clock.h"

/* What this process may still lose by waiting for jobs. */
static _Atomic(int64_t) credit_ns = NS_PER_SECOND;

static bool await_holder(struct build *build, struct result *result, struct compile_lock *lock)
{
    const uint64_t start_ns = clock_ns();
    compile_lock_take(lock, build->cache->dir, result->key, build_patience(build));
    build->waited_ns += clock_ns() - start_ns;
    return build_look_again(build, result);
}

static uint64_t patience_for_job(const struct build *build, const struct result *result)
{
    const int64_t credit = atomic_load(&credit_ns);
    const uint64_t worth_ns =
        jobs_peek(build->cache->dir, result->key).compile_ns +
        (credit < (int64_t)NS_PER_SECOND ? (uint64_t)(credit > 0 ? credit : 0) : NS_PER_SECOND);
    return worth_ns < build_patience(build) ? worth_ns : build_patience(build);
}

static bool await_job(struct build *build, struct result *result, struct compile_lock *lock)
{
    const uint64_t start_ns = clock_ns();
    if (await_holder(build, result, lock))
        return true;
    if (!queue_has_job_of_peer(build, result, lock->has_waited))
        return false;

    bool found = false;
    if (!lock->has_file) {
        compile_lock_release(lock);
        found = await_holder(build, result, lock);
    }
    if (!found && lock->has_file && build_patience(build)) {
        queue_do_early(build, result, patience_for_job(build, result));
        found = build_look_again(build, result);
    }
    /* If the job has failed, the others are not to wait for this process's own build as well. */
    compile_lock_release(lock);
    atomic_fetch_add(&credit_ns, (found ? (int64_t)result->product.compile_ns : 0) -
                                     (int64_t)(clock_ns() - start_ns));
    return found;
}

bool crowd_await(struct build *build, struct result *result, struct compile_lock *lock)
{
    /* After a refusal, a second look might only find the same binary again. */
    if (result->outcome != OUTCOME_MISS || result->cause.reason == REASON_REFUSED ||
        build_patience(build) == 0)
        return false;
    const struct route route = route_choose(build, WORKER_UNTRIED);
    bool found = false;
    if (route.kind == ROUTE_TAKE_HERE ||
        (route.kind == ROUTE_QUEUE && route.time == JOB_DURING_CALL))
        found = await_holder(build, result, lock);
    else if (route.kind == ROUTE_QUEUE && route.time == JOB_IN_BACKGROUND &&
             atomic_load(&credit_ns) > 0)
        found = await_job(build, result, lock);
    if (found)
        compile_lock_release(lock);
    return found;
}
