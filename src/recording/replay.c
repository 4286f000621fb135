#include "recording/replay.h"

#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "opencl/program.h"
#include "os/clock.h"
#include "remote/state.h"

bool replay_start(struct runner *runner, struct replay *replay)
{
    struct task *task = &replay->task;
    struct placement *placement = &replay->placement;
    struct error why;
    bool ready =
        placement_make(placement, replay->program, replay->headers, replay->directory, &why);
    if (ready && placement->has_module && replay->device && replay->device->id &&
        !device_takes_spirv(replay->device->id))
        ready = fail(&why, FAULT_INVALID, "the device takes no SPIR-V");
    if (!ready) {
        task->outcome = TASK_SKIPPED;
        task->trouble = tool_printf("%s", why.text);
        task->entry.key = replay->program->stored->key;
        return false;
    }

    task->entry.outcome = OUTCOME_MISS;
    task->entry.cause = cause_of(task->request.recompiles ? REASON_FORCED : REASON_REBUILD,
                                 "%s made it from the entry %s", replay->cause,
                                 digest_hex(replay->program->stored->key).text);
    task->entry.replace = task->request.recompiles;
    task->compile = task->specialize = true;
    task->owner = replay;
    task->name = stored_name(replay->program->stored);
    task->device = replay->device ? replay->device->id : NULL;
    task->request.directory = placement->directory;
    /* The new entries are a recording too, whose order is that of their times. */
    task->request.time_ns = clock_wall_ns();
    recorded_launches(replay->program, &task->entry.wanted);
    recipe_write(&task->request.recipe, &placement->recipe);
    runner_start(runner, task);
    return true;
}

void replay_end(struct replay *replay)
{
    if (replay->task.outcome == TASK_COMPILED || replay->task.outcome == TASK_FINISHED)
        remote_queue_push(tool_cache(), replay->task.entry.key);
    task_free(&replay->task);
    placement_free(&replay->placement);
}

struct report_row replay_row(const struct replay *replay)
{
    const struct task *task = &replay->task;
    struct report_row row = report_row_of(&replay->program->stored->meta, task->entry.key,
                                          task->outcome, task->trouble);
    row.device = replay->device->name;
    row.elapsed_ns = task->elapsed_ns;
    return row;
}

struct replayer {
    struct runner runner;
    const replay_list *replays;
    void (*report)(const struct replay *replay, void *data);
    void *data;
    unsigned height; /* of the programs whose turn it is */
    size_t next;
};

static void conclude(struct replayer *replayer, struct replay *replay)
{
    replayer->report(replay, replayer->data);
    replay_end(replay);
    replayer->runner.done++;
}

static void take_back(struct task *task, void *replayer)
{
    conclude(replayer, task->owner);
}

/* Only a few are under way, so that each ends soon and its scratch files are deleted. */
static bool feed(void *data)
{
    struct replayer *replayer = data;
    struct runner *runner = &replayer->runner;
    while (runner->done < runner->total && runner->running < runner->pool.size) {
        if (replayer->next == runner->total && runner->running)
            break;
        if (replayer->next == runner->total) {
            replayer->height++;
            replayer->next = 0;
        }
        struct replay *replay = replayer->replays->at[replayer->next++];
        if (replay->program->height != replayer->height)
            continue;
        runner->pool.to_come = runner->total - runner->done - runner->running - 1;
        if (!replay_start(runner, replay))
            conclude(replayer, replay);
    }
    return false;
}

void replay_all(struct pool pool, const replay_list *replays,
                void (*report)(const struct replay *replay, void *data), void *data)
{
    struct replayer replayer = {{pool, .total = replays->count}, replays, report, .data = data};
    runner_run(&replayer.runner, &(struct task_source){feed, .take_back = take_back}, &replayer);
}
