#include "base/path.h"
#include "check/documents.h"
#include "check/report.h"
#include "cli/output_files.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/folder.h"

static const char help[] =
    "usage: clcc check [OPTION]...\n"
    "       clcc check [OPTION]... FILE... --target NAME[,NAME]...\n"
    "\n"
    "Builds every program of " PROJECT_FILE
    ", or every file, for every target, and gives one verdict.\n"
    "It fails on an error, on a kernel that a target cannot launch, on a limit, and on a target\n"
    "that cannot be checked here.\n"
    "\n" PROJECT_HELP
    "  --target NAME[,NAME]   in the place of the project's targets: an architecture or a profile\n"
    "                         from 'clcc targets', VENDOR:all, or a device that is present\n"
    "  -d, --device DEVICE    a device that is present (default for files: every one)\n"
    "  --baseline FILE        fail only on what is new or worse, and show what has changed\n"
    "  --write-baseline FILE  record today's failures, warnings and resources\n"
    "  --sarif FILE           also write the whole run as SARIF\n"
    "\nFor files:\n" COMPILER_HELP
    "  --matrix NAME=A,B...   build with each value of the macro; with several, each combination\n"
    "  --link                 compile the files separately, and link them into one program\n"
    "  --max-spills BYTES     fail if a kernel spills more than this\n"
    "\nRunning:\n"
    "  -j, --jobs N           run N compilers at once (default: up to one per processor)\n"
    "  --timeout SECONDS      give up on a build after this long\n"
    "  --force                compile even what is cached\n"
    "  -q, --quiet            leave the programs that have passed out of the table\n"
    "  -v, --verbose          also print what the baseline knows, and what a command "
    "prints\n" COLOUR_HELP "\n"
    "Example: clcc check kernels/*.cl --target opencl:1.2\n";

enum {
    PROJECT = OPTION_OWN,
    BASELINE,
    WRITE_BASELINE,
    SARIF,
    MATRIX,
    LINK,
    MAX_SPILLS,
    TIMEOUT,
    FORCE,
};

struct check_command {
    const char *project;
    placed_texts targets;
    struct project_item item; /* of the files that it names */
    const char *baseline;
    struct output_file new_baseline;
    struct output_file sarif;
    struct batch_options batch;
    enum report_detail detail;
};

static const char *parse_path(const char *option)
{
    if (!*optarg)
        die_usage("%s needs a file", option);
    return optarg;
}

static void take_option(struct check_command *command, int option, char **argv)
{
    if (option == OPTION_TARGET)
        project_add_targets(&command->targets, (struct placed_text){.text = optarg});
    else if (option == 'd')
        TOOL_PUSH(&command->targets, (struct placed_text){.text = optarg});
    else if (option == PROJECT)
        command->project = parse_path("--project");
    else if (option == BASELINE)
        command->baseline = parse_path("--baseline");
    else if (option == WRITE_BASELINE)
        command->new_baseline.path = parse_path("--write-baseline");
    else if (option == SARIF)
        command->sarif.path = parse_path("--sarif");
    else if (option == MATRIX)
        matrix_take(&command->item.axes, optarg);
    else if (option == LINK)
        command->item.request.link = true;
    else if (option == MAX_SPILLS)
        command->item.limits.spills = parse_spills(optarg);
    else if (option == 'j')
        command->batch.jobs = parse_jobs(optarg);
    else if (option == TIMEOUT)
        command->batch.timeout_ns = parse_timeout(optarg);
    else if (option == FORCE)
        command->batch.force = true;
    else if (option == 'q' || option == 'v')
        command->detail = option == 'q' ? REPORT_QUIET : REPORT_VERBOSE;
    else
        request_take(&command->item.request, option, argv);
}

static struct check_command parse(int argc, char **argv)
{
    static const struct option names[] = {
        {"project", required_argument, NULL, PROJECT},
        {"baseline", required_argument, NULL, BASELINE},
        {"write-baseline", required_argument, NULL, WRITE_BASELINE},
        {"sarif", required_argument, NULL, SARIF},
        {"matrix", required_argument, NULL, MATRIX},
        {"link", no_argument, NULL, LINK},
        {"max-spills", required_argument, NULL, MAX_SPILLS},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"force", no_argument, NULL, FORCE},
        {"quiet", no_argument, NULL, 'q'},
        {"verbose", no_argument, NULL, 'v'},
        COLOUR_OPTION,
        REQUEST_OPTIONS,
        COMMON_OPTIONS,
    };
    struct check_command command = {.item = {.required = "", .limits = {UNLIMITED, UNLIMITED}},
                                    .new_baseline.option = "--write-baseline",
                                    .sarif = {.option = "--sarif"},
                                    .batch = {.local_sizes = "", .jobs = cpu_usable_count()},
                                    .detail = REPORT_USUAL};
    expand_argument_files(&argc, &argv);
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS "j:qv", names)) != -1;)
        take_option(&command, option, argv);
    for (int i = optind; i < argc; i++) {
        input_note(argv[i]);
        /* A baseline knows a program by this name. */
        TOOL_PUSH(&command.item.files, path_tidy(&tool.arena, argv[i]));
    }
    return command;
}

static struct project find_project(struct check_command *command)
{
    struct project_item *item = &command->item;
    if (item->files.count == 0) {
        project_check_path(command->project);
        if (request_has_options(&item->request) || item->axes.count ||
            item->limits.spills != UNLIMITED)
            die_usage("options for the compiler and limits go with files, or into " PROJECT_FILE);
        return project_open(command->project, &command->targets);
    }
    if (command->project || span_ends(span_of(item->files.at[0]), ".yaml"))
        die_usage("give either the kernels' files, or --project with the project's");
    if (command->targets.count == 0 && !any_device())
        die(EXIT_ENVIRONMENT,
            "there is no device, so name the targets with --target (see 'clcc targets')");
    if (command->targets.count == 0) {
        const device_choice devices = choose_devices(&(text_list){0});
        VEC_EACH(device, &devices)
            TOOL_PUSH(&command->targets,
                      (struct placed_text){.text = device_target(*device)->vendor->name});
    }
    return (struct project){NULL, command->targets, {item, 1, 1}};
}

/* A limit of time would be no use if the check waited for ever for a build to end. */
static uint64_t timeout_for(const struct project *project)
{
    uint64_t longest_ns = 0;
    VEC_EACH(item, &project->items)
        longest_ns = item->limits.compile_ns > longest_ns ? item->limits.compile_ns : longest_ns;
    return longest_ns == UNLIMITED ? 0 : 5 * longest_ns + 60 * NS_PER_SECOND;
}

static const struct baseline *read_replaced(const char *path)
{
    struct file_status status;
    return path && file_status(path, &status) && status.kind == FILE_REGULAR && status.stamp.size
               ? baseline_read(path)
               : NULL;
}

static enum exit_status run(int argc, char **argv)
{
    struct check_command command = parse(argc, argv);
    const uint64_t start_ns = clock_ns();
    const char *root = github_workspace() ? github_workspace() : path_current(&tool.arena);
    const struct baseline *baseline = command.baseline ? baseline_read(command.baseline) : NULL;
    const struct baseline *replaced = read_replaced(command.new_baseline.path);
    struct cause cause;
    command.new_baseline.path = project_keep_path(command.project, command.new_baseline.path);
    command.sarif.path = project_keep_path(command.project, command.sarif.path);
    command.baseline = project_keep_path(command.project, command.baseline);
    if (!cache_can_store(tool_cache(), &cause))
        tool_use_scratch_cache();
    const struct project project = find_project(&command);
    if (command.sarif.path)
        output_file_check(command.sarif);
    if (command.batch.timeout_ns == 0)
        command.batch.timeout_ns = timeout_for(&project);
    tool.logs_progress = command.detail != REPORT_QUIET;

    struct results results = results_gather(grid_make(&project, GRID_TO_CHECK), command.batch,
                                            command.detail == REPORT_VERBOSE);
    if (command.new_baseline.path) {
        const struct baseline *made =
            baseline_make(&results, replaced, !project.file || command.targets.count);
        output_file_write(command.new_baseline, baseline_text(made));
        baseline = baseline ? baseline : made;
    }
    /* Only now, since the new one may take its place. */
    if (command.baseline)
        input_note(command.baseline);
    const struct verdict verdict = verdict_reach(&results, baseline);
    const uint64_t elapsed_ns = clock_ns() - start_ns;
    report_findings(&verdict, command.detail);
    report_to_github(&verdict, elapsed_ns);
    if (tool.json)
        print_json(verdict_json(&verdict, elapsed_ns));
    else
        report_verdict(&verdict, command.detail, elapsed_ns);
    if (command.sarif.path)
        output_file_write(
            command.sarif,
            span_of(tool_printf("%s\n", json_text(verdict_sarif(&verdict, root), JSON_INDENT(2)))));
    return verdict.status;
}

const struct command command_check = {"check", "check that every kernel builds for every target",
                                      help, run};
