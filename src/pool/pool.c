#include "pool/pool.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/self.h"
#include "os/tool/memory.h"
#include "os/tool/signals.h"
#include "pool/channel.h"

/* ---- What a pool consists of ---- */

static bool child_is_in_service(const struct child *child)
{
    return child->process.id && !child->is_dismissed;
}

/* ---- Room for children ---- */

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

/* The time before which no further context is started. */
static uint64_t room_next_context_ns(const struct pool *pool)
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

/* Returns the child that must be ended for want of memory, or NULL. Call it at every look. */
static struct child *room_find_excess(struct pool *pool)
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

/* ---- Running steps ---- */

enum {
    STEPS_PER_CHILD = 200, /* compilers leak */
    MOST_STEPS = 210,      /* it may go on with a step that is submitted again */
    SCRATCH_FD = CHILD_FD + 1,
    LOOK_MS = 50 /* between looks at whether a job is still there */
};

/* Its number is above those that the child gets, so that setting those up does not close it. */
static int open_scratch(const char *path)
{
    const char *alias = NULL;
    const int fd = folder_open_alias(path, SCRATCH_FD + 1, &tool.arena, &alias);
    if (fd < 0)
        die(EXIT_ENVIRONMENT, "cannot open %s: %s", path, strerror(errno));
    return fd;
}

static void start(struct child *child, const struct pool_step *step)
{
    int ends[2];
    /* A signal to stop must wait until the children's scratch folders are deleted. */
    signals_defer_stop();
    *child = (struct child){.environment = step->environment,
                            .output = file_for_output(),
                            .has_context = step->count_contexts != NULL};
    if (child->output < 0 || !socket_pair(ends))
        die(EXIT_ENVIRONMENT, "cannot start a compiler process: %s", strerror(errno));
    child->channel = ends[0];
    child->scratch = step->needs_scratch ? scratch_new_folder() : NULL;
    const int scratch = child->scratch ? open_scratch(child->scratch) : -1;

    const char *dir = tool_cache_quietly()->settings.value[SETTING_DIR].text;
    const struct passed_file files[] = {{child->output, FILE_STDOUT},
                                        {child->output, FILE_STDERR},
                                        {ends[1], CHILD_FD},
                                        {-1, FILE_STDIN},
                                        {scratch, SCRATCH_FD}};
    const struct process_setup setup = {
        .program = PATH_OF_OWN_PROGRAM,
        .arguments = (const char *const[]){"clcc", CHILD_COMMAND, *dir ? dir : NULL, NULL},
        .variables = environment_array(step->environment),
        .files = files,
        .file_count = COUNT_OF(files) - (scratch < 0),
        /* With a group of its own, the linkers that its driver starts are killed with it. */
        .manner = step->job ? PROCESS_OWN_GROUP : PROCESS_PLAIN};
    if (!process_start(&child->process, &setup))
        die(EXIT_ENVIRONMENT, "cannot start a compiler process from " PATH_OF_OWN_PROGRAM ": %s",
            strerror(errno));
    file_close(ends[1]);
    file_close(scratch);
}

/* A child ends when its channel closes. `output`, which may be NULL, gets what it has printed. */
static enum process_end stop(struct child *child, struct buf *output)
{
    file_close(child->channel);
    const enum process_end end = process_wait(&child->process);
    if (output)
        channel_take_output(child->output, output);
    file_close(child->output);
    if (child->scratch)
        tree_remove(child->scratch);
    return end;
}

static void obey_signal(struct pool *pool)
{
    if (!signals_deferred())
        return;
    VEC_EACH(child, &pool->children) {
        if (!child->process.id)
            continue;
        process_kill(&child->process);
        stop(child, NULL);
    }
    scratch_remove();
    signal_end_process(signals_deferred());
}

void pool_submit(struct pool *pool, struct pool_step *step)
{
    step->next = NULL;
    step->accident.reason = REASON_NONE;
    *(pool->first ? &pool->last->next : &pool->first) = step;
    pool->last = step;
}

void pool_resubmit(struct pool *pool, struct pool_step *step)
{
    step->next = pool->first;
    step->accident.reason = REASON_NONE;
    pool->last = pool->first ? pool->last : step;
    pool->first = step;
}

static bool is_idle(const struct child *child)
{
    return !child->step && child_is_in_service(child);
}

/* A driver can take a while to shut down, and the others go on meanwhile. */
static void dismiss(struct child *child)
{
    socket_stop_sending(child->channel);
    child->is_dismissed = true;
}

/* Gives an idle child that can run the step as it is, or NULL. */
static struct child *fit_child(struct pool *pool, const struct pool_step *step)
{
    struct child *fit = NULL;
    VEC_EACH(child, &pool->children) {
        const bool has_life_left = child->steps_done < STEPS_PER_CHILD ||
                                   (child->latest == step && child->steps_done < MOST_STEPS);
        if (is_idle(child) && has_life_left && !step->alone && (!fit || child->latest == step) &&
            span_equal(child->environment, step->environment))
            fit = child;
    }
    return fit;
}

static bool has_idle_child(const struct pool *pool)
{
    VEC_EACH(child, &pool->children)
        if (is_idle(child))
            return true;
    return false;
}

/* Starts a child in the place of an idle one, or in a new place. NULL when there is no room. */
static struct child *new_child(struct pool *pool, const struct pool_step *step)
{
    struct child *idle = NULL;
    if (!has_idle_child(pool) && !room_for_child(pool, step))
        return NULL;
    /* A dismissed child may still hold what the new one needs, so its place comes next. */
    VEC_EACH(child, &pool->children)
        if (!child->step && (!idle || is_idle(child) || !idle->process.id))
            idle = child;
    if (!idle) {
        TOOL_PUSH(&pool->children, (struct child){0});
        idle = &pool->children.at[pool->children.count - 1];
    }
    if (idle->process.id)
        stop(idle, NULL);
    start(idle, step);
    if (idle->has_context)
        pool->context_started_ns = clock_ns();
    return idle;
}

/* Takes the step after `before`, or else the first, off the list, and sends it to the child. */
static void assign(struct pool *pool, struct pool_step *before, struct child *child)
{
    struct pool_step **link = before ? &before->next : &pool->first;
    child->latest = child->step = *link;
    *link = child->step->next;
    pool->last = *link ? pool->last : before;
    child->started_ns = clock_ns();
    /* If the child has died, pool_wait finds that out. */
    channel_send(child->channel, buf_span(&child->step->message));
}

static void shed_contexts(struct pool *pool)
{
    VEC_EACH(child, &pool->children) {
        /* A step that was submitted again needs what its child has made. */
        if (is_idle(child) && child->has_context && child->latest != pool->first &&
            room_has_spare_context(pool))
            dismiss(child);
        else if (child->is_dismissed && child->process.id && process_await(&child->process, 0))
            stop(child, NULL);
    }
}

const struct pool_step *pool_dispatch(struct pool *pool)
{
    shed_contexts(pool);
    /* A child is replaced only when no step that waits has a use for it. */
    struct pool_step *before = NULL;
    for (struct pool_step *step = pool->first, *next; step && has_idle_child(pool); step = next) {
        struct child *child = fit_child(pool, step);
        next = step->next;
        if (child)
            assign(pool, before, child);
        else
            before = step;
    }
    for (struct child *child; pool->first && (child = new_child(pool, pool->first));)
        assign(pool, NULL, child);
    VEC_EACH(child, &pool->children)
        if (child->step)
            return child->step;
    return NULL;
}

static bool is_withdrawn(const struct pool_step *step)
{
    return step->job && !file_exists(step->job) && errno == ENOENT;
}

enum ending {
    ENDING_ANSWER, /* the child has written to its channel, or closed it */
    ENDING_LATE,
    ENDING_WITHDRAWN,
    ENDING_NO_MEMORY,
};

static size_t count_running(const struct pool *pool)
{
    size_t count = 0;
    VEC_EACH(child, &pool->children)
        count += child->step != NULL;
    return count;
}

static void explain_accident(struct pool_step *step, enum ending ending, enum process_end end,
                             int code)
{
    if (ending == ENDING_WITHDRAWN)
        because(&step->accident, REASON_ABSENT, "the job is gone");
    else if (ending == ENDING_LATE)
        because(&step->accident, REASON_TIMEOUT, "the compiler timed out after %s",
                format_duration(step->elapsed_ns));
    else if (ending == ENDING_NO_MEMORY)
        because(&step->accident, REASON_MEMORY,
                "the compiler was ended, to leave the memory to the application");
    else if (end == PROCESS_KILLED)
        because(&step->accident, REASON_CRASH, "the compiler crashed (signal %d, %s)", code,
                signal_description(code));
    else
        because(&step->accident, REASON_CRASH, "the compiler crashed (exit status %d)", code);
}

/* Returns NULL if the step is to be tried again, among fewer children. */
static struct pool_step *end_step(struct pool *pool, struct child *child, enum ending ending)
{
    struct pool_step *step = child->step;
    struct buf reply = {0};
    step->elapsed_ns = clock_ns() - child->started_ns;
    pool->spent_ns += child->steps_done ? step->elapsed_ns : 0;
    pool->steps_done += child->steps_done > 0;
    child->step = NULL;
    child->steps_done += step->alone ? MOST_STEPS : 1;
    if (ending != ENDING_ANSWER || !channel_receive(child->channel, &reply)) {
        need_memory(!reply.failed);
        if (ending != ENDING_ANSWER)
            process_kill(&child->process);
        const bool lost_scratch = child->scratch && !file_exists(child->scratch);
        const enum process_end end = stop(child, &reply);
        const size_t others = count_running(pool);
        /* The kernel kills outright when memory has run out. */
        if (ending == ENDING_ANSWER && end == PROCESS_KILLED &&
            signal_is_kill(child->process.code) && (others || step->is_guest))
            ending = ENDING_NO_MEMORY;
        if (ending == ENDING_NO_MEMORY && others) {
            pool->fitting = others;
            buf_free(&reply);
            pool_resubmit(pool, step);
            return NULL;
        }
        if (ending == ENDING_ANSWER && lost_scratch)
            because(&step->accident, REASON_CANNOT_STORE,
                    "the compiler's scratch folder was deleted");
        else
            explain_accident(step, ending, end, child->process.code);
    }
    buf_free(&step->message);
    step->message = reply;
    return step;
}

/* `waiting` has room for each child, and then the listener. */
static void await_children(const struct pool *pool, struct socket_watch *waiting)
{
    waiting[pool->children.count] =
        (struct socket_watch){.fd = pool->listener ? *pool->listener : -1};
    const uint64_t now = clock_ns();
    const uint64_t next_context = room_next_context_ns(pool);
    uint64_t wait_ms =
        pool->first && next_context > now ? (next_context - now) / NS_PER_MS + 1 : LOOK_MS;
    for (size_t i = 0; i < pool->children.count; i++) {
        const struct child *child = &pool->children.at[i];
        const uint64_t deadline = child->started_ns + pool->timeout_ns;
        const uint64_t left_ms = deadline > now ? (deadline - now) / NS_PER_MS + 1 : 0;
        waiting[i] = (struct socket_watch){.fd = child->step ? child->channel : -1};
        if (child->step && pool->timeout_ns && left_ms < wait_ms)
            wait_ms = left_ms;
    }
    if (!socket_await_any(waiting, pool->children.count + 1, (int)wait_ms))
        die(EXIT_ENVIRONMENT, "cannot wait for the compiler processes: %s", strerror(errno));
}

struct pool_step *pool_poll(struct pool *pool)
{
    pool_dispatch(pool);
    struct socket_watch waiting[pool->children.count + 1];
    await_children(pool, waiting);
    obey_signal(pool);

    for (size_t i = 0; i < pool->children.count; i++) {
        struct child *child = &pool->children.at[i];
        const bool late = pool->timeout_ns && clock_ns() - child->started_ns >= pool->timeout_ns;
        if (child->step && (waiting[i].is_ready || late || is_withdrawn(child->step)))
            return end_step(pool, child,
                            waiting[i].is_ready ? ENDING_ANSWER
                            : late              ? ENDING_LATE
                                                : ENDING_WITHDRAWN);
    }
    struct child *excess = room_find_excess(pool);
    return excess ? end_step(pool, excess, ENDING_NO_MEMORY) : NULL;
}

void pool_end_children(struct pool *pool)
{
    VEC_EACH(child, &pool->children)
        if (child_is_in_service(child))
            dismiss(child);
    VEC_EACH(child, &pool->children)
        if (child->process.id)
            stop(child, NULL);
    pool->children.count = pool->fitting = pool->most_contexts = 0;
    signals_allow_stop();
    obey_signal(pool);
}

struct pool_step *pool_wait(struct pool *pool)
{
    struct pool_step *step = NULL;
    while (!step && pool_dispatch(pool))
        step = pool_poll(pool);
    if (!step)
        pool_end_children(pool);
    return step;
}
