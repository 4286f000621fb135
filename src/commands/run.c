#include <errno.h>
#include <stdlib.h>

#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "explain/summary.h"
#include "jobs/queue.h"
#include "machine/loader.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/self.h"
#include "os/tool/files.h"
#include "pack/output.h"
#include "remote/push_queue.h"
#include "stand_in/host.h"
#include "store/application.h"
#include "worker/worker.h"

static const char help[] =
    "usage: clcc run [--wait] [--summary] [--] COMMAND [ARGUMENT]...\n"
    "       clcc run --target NAME[,NAME]... [-o PACK] [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "\n"
    "Runs a command, and its children, with their OpenCL source builds served from the cache.\n"
    "The status is the command's own; 125 if clcc fails, 126 if the command cannot be run, and\n"
    "127 if it is not found.\n"
    "\n"
    "  --wait      at the end, do the jobs that the command has left: for container builds and\n"
    "              batch jobs, where a worker left behind would be killed\n"
    "  --summary   at the end, print hits, misses with their reasons, and the time saved to "
    "stderr\n"
    "\n"
    "With --target, it runs the command once for each target, under a stand-in for that GPU. The\n"
    "builds go to the target's compiler, and the kernels run on the CPU. The status is also 1 if\n"
    "the command uses the device no further after a build has failed.\n"
    "\n"
    "  --target NAME[,NAME]   an architecture from 'clcc targets', or a file from\n"
    "                         'clcc devices --describe'\n" OUTPUT_HELP
    "  --keep-home            give the command your HOME and XDG folders, and not empty ones\n"
    "  -d, --device DEVICE    the device that runs the kernels (default: PoCL's, or another CPU)\n"
    "  -j, --jobs N           run up to N compilers at once\n"
    "  --timeout SECONDS      fail a build after this long\n"
    "\n"
    "Example: clcc run --summary -- ffmpeg -init_hw_device opencl -i in.mkv out.mkv\n";

enum {
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

static int complain_of_start(const char *program)
{
    const int error = errno;
    complain("cannot run %s: %s", program, strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static _Noreturn void end_by_signal(int number)
{
    scratch_remove();
    signal_end_process(number);
}

/* ---- Under stand-ins ---- */

struct stand_in_run {
    stand_in_list targets;
    struct host_options host;
    struct output output;
    const char *device;
    const char *place; /* where the programs stay, or NULL */
};

static void run_targets(struct stand_in_run *run)
{
    const int64_t input_start = file_position(FILE_STDIN);
    VEC_EACH(target, &run->targets) {
        file_set_position(FILE_STDIN, input_start);
        if (!host_run(&run->host, target))
            exit(complain_of_start(run->host.command[0]));
        if (signal_is_stop(target->tally.end.signal))
            end_by_signal(target->tally.end.signal);
    }
}

/* What an application has built before it failed is still of use, so the pack is written. */
static int end_stand_ins(struct stand_in_run *run)
{
    const char *path = run->output.path;
    json_t *document = tool.json ? json_object() : NULL;
    json_t *targets = document ? put_array(document, "targets") : NULL;
    size_t packed = 0;
    int status = EXIT_DONE;
    VEC_EACH(target, &run->targets) {
        packed += path ? tally_pack(&target->tally, &run->output.packer) : 0;
        status = status ? status : tally_status(&target->tally);
        if (targets)
            append(targets, tally_json(&target->tally));
        else
            tally_print(&target->tally, run->place);
    }
    if (packed)
        output_write(&run->output, document, stderr);
    else if (path)
        complain("%s is not written, since there is nothing to pack", path);
    if (document)
        print_json(document);
    return status || packed || !path ? status : EXIT_FAILED;
}

static int run_under_stand_ins(struct stand_in_run *run)
{
    struct cause cause;
    output_begin(&run->output);
    run->place = run->output.path;
    if (!cache_can_store(tool_cache(), &cause))
        tool_use_scratch_cache();
    else if (!run->place)
        run->place = tool_cache_dir();
    run->host.real_device = stand_in_real_device(run->device);
    stand_ins_examine(&run->targets);
    VEC_EACH(target, &run->targets) {
        output_check_target(&run->output, target->tally.description->architecture);
        if (target->tally.no_compiler && run->output.packer.strip_source)
            die_usage("--strip-source would leave nothing of the programs that are only recorded");
    }
    run_targets(run);
    return end_stand_ins(run);
}

/* ---- Under the layer ---- */

static _Noreturn void become(char **command)
{
    command_exec(command);
    _Exit(complain_of_start(command[0]));
}

static void report_job(const struct report_row *row, void *data)
{
    (void)data;
    if (row->outcome == TASK_DROPPED)
        complain("warning: the job %s was dropped: %s", format_key(row->key), row->detail);
}

/* Trouble with the cache does not change the command's status. */
static void do_jobs(const char *run)
{
    const struct cache *cache = tool_cache();
    if (cache->no_writing.reason != REASON_NONE ||
        !file_allows(tool_printf("%s/" STORE_FOLDER "/" STORE_JOBS, cache->dir),
                     MAY_READ | MAY_WRITE))
        return;
    struct work_options options = work_defaults();
    struct cause cause;
    options.report = report_job;
    options.run = run;
    if (cache_can_store(cache, &cause))
        worker_do_jobs(&options);
    else
        complain("warning: %s", cause.text);
    push_queue_run();
    worker_await_end();
}

static _Noreturn void run_under_layer(char **command, bool summary, bool wait)
{
    set_up_layer();
    const char *id = tool_printf("%llu", (unsigned long long)clock_wall_ns());
    need_memory(variable_set(RUN_VARIABLE, id) &&
                (!wait || variable_set(WAITING_RUN_VARIABLE, id)));
    if (!summary && !wait)
        become(command);

    if (summary)
        summary_begin();
    if (wait)
        worker_keep_all_jobs();
    struct command_end end;
    if (!command_supervise(become, command, &end))
        die(EXIT_ENVIRONMENT, "cannot start %s: %s", command[0], strerror(errno));
    if (summary)
        summary_print(&end);
    if (wait && !signal_is_stop(end.signal))
        do_jobs(id);
    /* End as the command did, so that a shell sees the same. */
    if (!end.signal)
        exit(end.status);
    end_by_signal(end.signal);
}

/* ---- The command ---- */

enum {
    SUMMARY = OPTION_OWN,
    WAIT,
    KEEP_HOME,
    TIMEOUT
};

static void take_stand_in_option(struct stand_in_run *run, int option)
{
    if (option == OPTION_TARGET)
        stand_ins_take(&run->targets, optarg);
    else if (option == 'd')
        run->device = optarg;
    else if (option == 'j')
        run->host.jobs = parse_jobs(optarg);
    else if (option == TIMEOUT)
        run->host.timeout_ns = parse_timeout(optarg);
    else if (option == KEEP_HOME)
        run->host.keeps_home = true;
    else
        output_take(&run->output, option);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {{"summary", no_argument, NULL, SUMMARY},
                                          {"wait", no_argument, NULL, WAIT},
                                          {"target", required_argument, NULL, OPTION_TARGET},
                                          {"keep-home", no_argument, NULL, KEEP_HOME},
                                          {"device", required_argument, NULL, 'd'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"timeout", required_argument, NULL, TIMEOUT},
                                          OUTPUT_OPTIONS,
                                          COMMON_OPTIONS};
    struct stand_in_run stand_ins = {.host.jobs = cpu_usable_count()};
    bool summary = false;
    bool wait = false;
    bool needs_target = false;
    tool.failure_status = STATUS_OWN_FAILURE;
    for (int option; (option = next_option(argc, argv, "+d:j:" OUTPUT_LETTERS, names)) != -1;) {
        summary |= option == SUMMARY;
        wait |= option == WAIT;
        needs_target |= option != SUMMARY && option != WAIT;
        take_stand_in_option(&stand_ins, option);
    }
    expect_operands(argc, argv, 1, argc, "the command to run");
    if (!needs_target)
        run_under_layer(argv + optind, summary, wait);
    if (stand_ins.targets.count == 0)
        die_usage("only --wait and --summary can be given without --target");
    if (summary || wait)
        die_usage("--target always waits and reports, so it takes no %s",
                  wait ? "--wait" : "--summary");
    stand_ins.host.command = argv + optind;
    stand_ins.host.output = tool.json ? FILE_STDERR : FILE_STDOUT;
    return (enum exit_status)run_under_stand_ins(&stand_ins);
}

const struct command command_run = {"run", "run any application with its builds cached", help, run};
