#include "recording/replay.h"

#include "cli/progress.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "opencl/module.h"
#include "os/clock.h"
#include "remote/state.h"

bool replay_start(struct pool *pool, struct replay *replay)
{
    struct pipeline *pipeline = &replay->pipeline;
    struct placement *placement = &replay->placement;
    struct error why;
    bool ready =
        placement_make(placement, replay->program, replay->headers, replay->directory, &why);
    if (ready && placement->has_module && replay->device && replay->device->id &&
        !device_takes_spirv(replay->device->id))
        ready = fail(&why, FAULT_INVALID, "the device takes no SPIR-V");
    if (!ready) {
        replay->outcome = REPLAY_SKIPPED;
        replay->detail = tool_printf("%s", why.text);
        pipeline->entry.key = replay->program->stored->key;
        return false;
    }

    pipeline->entry.outcome = OUTCOME_MISS;
    pipeline->entry.cause = cause_of(pipeline->request.recompiles ? REASON_FORCED : REASON_REBUILD,
                                     "%s made it from the entry %s", replay->cause,
                                     digest_hex(replay->program->stored->key).text);
    pipeline->entry.replace = pipeline->request.recompiles;
    pipeline->compile = pipeline->specialize = true;
    pipeline->owner = replay;
    pipeline->device = replay->device ? replay->device->id : NULL;
    pipeline->request.directory = placement->directory;
    /* The new entries are a recording too, whose order is that of their times. */
    pipeline->request.time_ns = clock_wall_ns();
    recorded_launches(replay->program, &pipeline->entry.wanted);
    recipe_write(&pipeline->request.recipe, &placement->recipe);
    pipeline_start(pool, pipeline);
    return true;
}

void replay_judge(struct replay *replay)
{
    const struct pipeline *pipeline = &replay->pipeline;
    const char *failure = pipeline_failure(pipeline);
    replay->detail = tool_printf("%s", failure ? failure : "");
    if (failure)
        replay->outcome = REPLAY_FAILED;
    else if (pipeline->entry.outcome != OUTCOME_HIT)
        replay->outcome = REPLAY_COMPILED;
    else
        replay->outcome = pipeline->request.kind == STEP_COMPILE ? REPLAY_CACHED : REPLAY_FINISHED;
    if (replay->outcome == REPLAY_COMPILED || replay->outcome == REPLAY_FINISHED)
        remote_queue_push(tool_cache(), pipeline->entry.key);
}

void replay_end(struct replay *replay)
{
    pipeline_free(&replay->pipeline);
    placement_free(&replay->placement);
}

struct replayer {
    struct pool *pool;
    void (*report)(const struct replay *replay, void *data);
    void *data;
    size_t running;
    size_t done;
    size_t total;
};

static void conclude(struct replayer *replayer, struct replay *replay)
{
    tool_erase_progress();
    replayer->report(replay, replayer->data);
    replay_end(replay);
    replayer->done++;
}

static void await_fewer_than(struct replayer *replayer, size_t most)
{
    while (replayer->running >= most) {
        const struct pool_step *step = pool_dispatch(replayer->pool);
        const struct replay *shown = ((const struct pipeline *)step->owner)->owner;
        progress_show(replayer->done, replayer->total, stored_name(shown->program->stored));
        const struct pipeline *ended = pipeline_continue(replayer->pool, pool_wait(replayer->pool));
        if (ended) {
            replayer->running--;
            replay_judge(ended->owner);
            conclude(replayer, ended->owner);
        }
    }
}

void replay_all(struct pool *pool, const replay_list *replays,
                void (*report)(const struct replay *replay, void *data), void *data)
{
    struct replayer replayer = {pool, report, data, .total = replays->count};
    for (unsigned height = 0; replayer.done < replayer.total; height++) {
        VEC_EACH(replay, replays) {
            if ((*replay)->program->height != height)
                continue;
            /* Only a few are under way, so that each ends soon and its scratch files are deleted.
             */
            await_fewer_than(&replayer, pool->size);
            pool->to_come = replayer.total - replayer.done - replayer.running - 1;
            if (replay_start(pool, *replay))
                replayer.running++;
            else
                conclude(&replayer, *replay);
        }
        await_fewer_than(&replayer, 1);
    }
    pool_wait(pool);
}
