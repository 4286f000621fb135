/* The runner and its pool. This program is also their child, which does what a task's device says.
 */
#include "runner/runner.h"

#include <signal.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "cli/tool.h"
#include "os/clock.h"
#include "os/self.h"
#include "pool/channel.h"
#include "support.h"

static void act(const struct step_request *request, struct step_reply *reply,
                struct entry_state *entry)
{
    const struct span part = span_of(request->device);
    const bool compiles = request->kind == STEP_COMPILE;
    if (span_is(part, "crash") || (span_is(part, "crash-later") && !compiles)) {
        fputs("last words\n", stderr);
        raise(SIGTERM);
    }
    if (span_is(part, "hang"))
        clock_sleep(600 * NS_PER_SECOND);
    if (span_is(part, "fault"))
        reply->fault = (struct error){FAULT_ABSENT, .text = "no such device"};
    reply->start_over = span_is(part, "again") && !request->second_try;
    entry->unfinished = compiles && span_ends(part, "-later");
    entry->outcome = span_starts(part, "hit")    ? OUTCOME_HIT
                     : span_is(part, "uncached") ? OUTCOME_UNCACHED
                     : span_is(part, "error")    ? OUTCOME_FAILED
                                                 : OUTCOME_MISS;
    because(&entry->cause, REASON_ABSENT, "the cause");
    buf_add_char(&entry->product.log, compiles ? 'c' : 'f');
    entry->product.finish_ns = (uint64_t)process_id();
}

static int be_child(void)
{
    struct buf message = {0};
    while (channel_receive(CHILD_FD, &message)) {
        struct step_request request = {0};
        struct entry_state entry = {0};
        struct step_reply reply = {0};
        message_read_request(buf_span(&message), &request, &entry);
        act(&request, &reply, &entry);
        message_write_reply(&message, &reply, &entry);
        channel_send(CHILD_FD, buf_span(&message));
        entry_state_free(&entry);
        step_request_free(&request);
    }
    buf_free(&message);
    return EXIT_SUCCESS;
}

static bool unused_step(struct step *step)
{
    (void)step;
    abort();
}

static const struct backend backend = {.vendor = "", .compile = unused_step, .finish = unused_step};

enum {
    MOST_TASKS = 16
};

/* Starts one task after the other, and waits `pause_ns` between them. */
struct script {
    struct runner runner;
    const char *const *parts;
    uint64_t pause_ns;
    struct task tasks[MOST_TASKS];
    size_t started;
    size_t ended;
    size_t rests;
};

static bool feed(void *data)
{
    struct script *script = data;
    const char *part = script->parts[script->started];
    if (part && !script->runner.running &&
        (script->started == 0 || script->pause_ns == 0 || script->rests == script->started)) {
        struct task *task = &script->tasks[script->started++];
        *task = (struct task){.backend = &backend,
                              .request.device = part,
                              .environment = environment_saved(),
                              .compile = true};
        runner_start(&script->runner, task);
    }
    return part != NULL;
}

static void take_back(struct task *task, void *data)
{
    struct script *script = data;
    assert_ptr_equal(task, &script->tasks[script->ended++]);
}

static void rest(bool had_children, void *data)
{
    ((struct script *)data)->rests += had_children;
}

static struct script *run(const char *const *parts, uint64_t timeout_ns, uint64_t pause_ns)
{
    struct script *script = tool_alloc(sizeof *script);
    *script = (struct script){
        {{.size = 1, .timeout_ns = timeout_ns}, .rest_ns = pause_ns}, parts, .pause_ns = pause_ns};
    runner_run(&script->runner, &(struct task_source){feed, take_back, rest}, script);
    assert_null(parts[script->ended]);
    assert_int_equal(script->runner.pool.children.count, 0);
    return script;
}

static void free_tasks(struct script *script)
{
    for (size_t i = 0; i < script->ended; i++)
        task_free(&script->tasks[i]);
}

static uint64_t child_of(const struct script *script, size_t task)
{
    return script->tasks[task].entry.product.finish_ns;
}

TEST(each_way_to_end_has_its_outcome)
{
    static const struct {
        const char *part;
        enum task_outcome outcome;
        const char *steps;
        const char *trouble;
    } rows[] = {
        {"hit", TASK_CACHED, "c", NULL},
        {"miss", TASK_COMPILED, "c", NULL},
        {"miss-later", TASK_COMPILED, "cf", NULL},
        {"hit-later", TASK_FINISHED, "cf", NULL},
        {"again", TASK_COMPILED, "c", NULL},
        {"uncached", TASK_UNCACHED, "c", "the cause"},
        {"error", TASK_FAILED, "c", "the cause"},
        {"fault", TASK_FAILED, "", "no such device"},
        {"crash", TASK_FAILED, "", "the compiler crashed (signal 15, Terminated): last words"},
        {"crash-later", TASK_FAILED, "c", "the compiler crashed"},
    };
    const char *parts[MOST_TASKS] = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        parts[i] = rows[i].part;
    struct script *script = run(parts, 0, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct task *task = &script->tasks[i];
        assert_int_equal(task->outcome, rows[i].outcome);
        assert_string_equal(buf_text(&task->entry.product.log), rows[i].steps);
        if (rows[i].trouble)
            assert_holds(task->trouble, rows[i].trouble);
        else
            assert_null(task->trouble);
    }
    assert_true(script->tasks[4].request.second_try);
    assert_false(task_has_entry(&script->tasks[8]));
    assert_true(task_has_entry(&script->tasks[9]));
    free_tasks(script);
}

TEST(one_child_does_many_tasks_and_another_follows_a_crash)
{
    struct script *script = run(NAME_LIST("miss", "miss", "crash", "miss"), 0, 0);
    assert_int_equal(child_of(script, 0), child_of(script, 1));
    assert_int_equal(script->tasks[3].outcome, TASK_COMPILED);
    assert_int_not_equal(child_of(script, 3), child_of(script, 0));
    free_tasks(script);
}

TEST(a_task_that_hangs_is_ended)
{
    struct script *script = run(NAME_LIST("hang"), NS_PER_SECOND / 10, 0);
    assert_int_equal(script->tasks[0].accident.reason, REASON_TIMEOUT);
    assert_holds(script->tasks[0].trouble, "timed out");
    free_tasks(script);
}

TEST(idle_children_are_ended_while_the_source_waits)
{
    struct script *script = run(NAME_LIST("miss", "miss"), 0, NS_PER_MS);
    assert_int_not_equal(child_of(script, 0), child_of(script, 1));
    assert_false(process_exists(child_of(script, 0)));
    free_tasks(script);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], CHILD_COMMAND) == 0)
        return be_child();
    environment_save();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_end_has_its_outcome),
        cmocka_unit_test(one_child_does_many_tasks_and_another_follows_a_crash),
        cmocka_unit_test(a_task_that_hangs_is_ended),
        cmocka_unit_test(idle_children_are_ended_while_the_source_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
