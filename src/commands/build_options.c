#include "commands/build_options.h"

#include "base/record.h"
#include "base/words.h"
#include "build/request.h"
#include "cli/arguments.h"
#include "os/cpu.h"
#include "pack/contents.h"

const char build_help[] =
    "usage: clcc build [OPTION]... FILE...\n"
    "       clcc build [OPTION]... [--project PATH]\n"
    "       clcc build [OPTION]... --from PACK|FOLDER\n"
    "\n"
    "Compiles each file for each device, in parallel, unless it is cached already. The file - is\n"
    "standard input, and @FILE stands for the arguments in that file. Without files, it builds\n"
    "the programs of " PROJECT_FILE " for its targets.\n"
    "\nDevices:\n" DEVICES_HELP "\nFor the compiler:\n" COMPILER_HELP
    "\nWhat to build:\n" PROJECT_HELP
    "  --matrix NAME=A,B...   build with each value of the macro; with several, each combination\n"
    "  --link                 compile the files separately, and link them into one program\n"
    "  --link-options STRING  for the linker\n"
    "  --local-size X[,Y[,Z]] also compile for launches of this work-group size; may be repeated\n"
    "  --from PACK|FOLDER     compile the programs that this pack or cache holds; may be repeated\n"
    "  --application NAME     with --from, only those of an application with this in its name\n"
    "\nLooking inside (with -E, -S and --emit, -o names a file, a folder, or - for the output):\n"
    "  -fsyntax-only          only report errors; without a device, those that clang finds\n"
    "  -E                     print the preprocessed source, with the device's own macros\n"
    "  -S                     write the assembly, like --emit asm\n"
    "  --emit FORM            write binary, asm, ir or spirv\n"
    "  --resources            list each kernel's registers, spills, memory, size and occupancy\n"
    "  --max-spills BYTES     fail if a kernel spills more than this\n"
    "  --kernel NAME          apply those two to this kernel alone; may be repeated, or end in *\n"
    "  --compile-commands FILE\n"
    "                         write a compile_commands.json, for clangd\n"
    "\nPacks:\n" OUTPUT_HELP
    "  --source-only          pack the sources and compile nothing, which needs no device\n"
    "  -MD, -MF FILE          list the files read, for make or ninja, in FILE (default: the\n"
    "                         pack's name with the suffix .d); -MMD and -MP are taken too\n"
    "\nRunning:\n"
    "  -j, --jobs N           run N compilers at once (default: up to one per processor)\n"
    "  --timeout SECONDS      give up on a file after this long\n"
    "  --force                compile even what is cached\n"
    "  -q, --quiet            print only warnings and errors\n"
    "  -v, --verbose          also print the optimizer's remarks\n" COLOUR_HELP "\n"
    "Example: clcc build -d gpu -I include -D TILE=16 kernels/*.cl\n";

enum {
    MAX_LOCAL_SIZE = 1 << 20
};

/* A driver that compiles for each launch has no machine code until it is given a local size. */
#define USUAL_LOCAL_SIZE "64"

enum {
    LOCAL_SIZE = OPTION_OWN,
    TIMEOUT,
    LINK,
    LINK_OPTIONS,
    SOURCE_ONLY,
    FORCE,
    PROJECT,
    FROM,
    APPLICATION,
    MATRIX,
    EMIT,
    RESOURCES,
    KERNEL,
    MAX_SPILLS,
    COMPILE_COMMANDS,
};

static void add_local_size(struct build_command *command, const char *text)
{
    uint64_t size[3] = {1, 1, 1};
    struct span rest = span_of(text);
    struct span part;
    bool valid = rest.size > 0 && !span_ends(rest, ",");
    for (size_t i = 0; valid && span_split(&rest, ',', &part); i++)
        valid = i < 3 && parse_number(span_trim(part), &size[i]) && size[i] > 0 &&
                size[i] <= MAX_LOCAL_SIZE;
    if (!valid)
        die_usage("--local-size needs one to three positive numbers, as in 16,16, not '%s'", text);

    struct buf list = {0};
    buf_add_text(&list, command->batch.local_sizes);
    words_add(&list, span_of(tool_printf("%u,%u,%u", (unsigned)size[0], (unsigned)size[1],
                                         (unsigned)size[2])));
    command->batch.local_sizes = tool_keep(&list).data;
    if (size[0] * size[1] * size[2] > command->largest_group)
        command->largest_group = size[0] * size[1] * size[2];
}

/* A recording brings its own files and options. */
static void check_from(const struct build_command *command)
{
    if (command->file_count)
        die_usage("--from takes the place of files, so '%s' is one too many", command->files[0]);
    if (request_has_options(command->requests.at))
        die_usage("--from compiles each program with its recorded options, and takes no others");
    if (command->output.source_only || command->output.wants_depfile)
        die_usage("--from does not go with %s",
                  command->output.source_only ? "--source-only" : "a dependency file");
    if (command->plain.form || command->checks_syntax || command->shows_resources ||
        command->limits_spills || command->compile_commands)
        die_usage("to look inside what --from has built, use 'clcc show' afterwards");
    VEC_EACH(place, &command->from.places)
        build_from_check(*place);
}

static void check_files(const struct build_command *command)
{
    if (command->from.application)
        die_usage("--application goes with --from");
    /* A pipe must not be read here. */
    for (char *const *file = command->files; *file; file++)
        if (file_kind(*file) == FILE_REGULAR && is_pack_operand(*file))
            die_usage("%s is a pack: to compile the programs in it, use --from %s", *file, *file);
}

/* A project brings its own files and options. */
static void check_project(struct build_command *command)
{
    struct output *pack = &command->output.output;
    if (command->file_count || command->from.places.count)
        die_usage("--project takes the place of files and of --from");
    project_check_path(command->project);
    if (request_has_options(command->requests.at))
        die_usage("options for the compiler go with files, or into " PROJECT_FILE);
    if (command->plain.form || command->checks_syntax || command->compile_commands ||
        command->output.source_only || command->output.wants_depfile)
        die_usage("-E, -S, --emit, -fsyntax-only, --compile-commands, --source-only and -MD need "
                  "files, and do not read " PROJECT_FILE);
    pack->path = project_keep_path(command->project, pack->path);
}

/* Other compilers write a bare binary to such a file. */
static void warn_of_suffix(const struct output *output)
{
    const char *suffix = output->path ? strrchr(output->path, '.') : NULL;
    if (span_matches(span_of(suffix), NAME_LIST(".bin", ".o", ".so", ".out", ".elf", ".bc", ".ll",
                                                ".s", ".spv", ".ptx", ".hsaco")))
        complain("warning: %s will be a pack, which only clcc reads; for a plain file, add "
                 "--emit binary, asm, ir or spirv",
                 output->path);
}

static void check_outputs(struct build_command *command)
{
    struct output *pack = &command->output.output;
    const bool compiles_nothing =
        command->output.source_only || command->plain.form == EMIT_PREPROCESSED;
    if (command->checks_syntax && (command->plain.form || pack->path))
        die_usage("-fsyntax-only writes nothing, so it does not go with -o, -E, -S or --emit");
    if (command->plain.form && (command->output.source_only || command->output.wants_depfile ||
                                pack->symbol || pack->packer.strip_source))
        die_usage("-E, -S and --emit write no pack, so they do not go with its options");
    if (compiles_nothing && (command->shows_resources || command->limits_spills))
        die_usage("%s makes no code, so there are no resources to tell",
                  command->plain.form ? "-E" : "--source-only");
    if (command->kernels.count && !command->shows_resources && !command->limits_spills)
        die_usage("--kernel goes with --resources or --max-spills");
    if (command->output.source_only && command->request.targets.count)
        die_usage("--source-only compiles nothing, so it does not go with --target");
    if (command->plain.form) {
        command->plain.path =
            pack->path || command->plain.form != EMIT_PREPROCESSED ? pack->path : "-";
        pack->path = NULL;
    }
    command->quiet |= command->checks_syntax || command->plain.form == EMIT_PREPROCESSED ||
                      span_is(span_of(command->plain.path), "-");
    if (command->plain.form == EMIT_ASSEMBLY && !*command->batch.local_sizes)
        add_local_size(command, USUAL_LOCAL_SIZE);
    VEC_EACH(target, &command->request.targets)
        output_check_target(pack, target->member.architecture->name);
    build_output_check(&command->output);
    warn_of_suffix(pack);
}

static void take_form(struct build_command *command, enum emit_form form)
{
    if (command->plain.form && command->plain.form != form)
        die_usage("choose one of -E, -S and --emit");
    command->plain.form = form;
}

/* Returns false for an option that has nothing to do with looking inside. */
static bool take_inspection(struct build_command *command, int option)
{
    if (option == 'f' && span_is(span_of(optarg), "syntax-only"))
        command->checks_syntax = true;
    else if (option == 'E' || option == 'S')
        take_form(command, option == 'E' ? EMIT_PREPROCESSED : EMIT_ASSEMBLY);
    else if (option == EMIT)
        take_form(command, emit_form_named(optarg));
    else if (option == RESOURCES)
        command->shows_resources = true;
    else if (option == KERNEL)
        TOOL_PUSH(&command->kernels, optarg);
    else if (option == COMPILE_COMMANDS)
        command->compile_commands = optarg;
    else if (option == MAX_SPILLS)
        command->most_spills = parse_spills(optarg);
    else
        return false;
    command->limits_spills |= option == MAX_SPILLS;
    return true;
}

static void take_option(struct build_command *command, int option, int argc, char **argv)
{
    if (option == LOCAL_SIZE)
        add_local_size(command, optarg);
    else if (option == 'j')
        command->batch.jobs = parse_jobs(optarg);
    else if (option == TIMEOUT)
        tool.timeout_ns = command->batch.timeout_ns = parse_timeout(optarg);
    else if (option == FORCE)
        command->batch.force = true;
    else if (option == 'q')
        command->quiet = true;
    else if (option == 'v')
        command->verbose = true;
    else if (option == PROJECT)
        command->project = optarg;
    else if (option == FROM)
        TOOL_PUSH(&command->from.places, optarg);
    else if (option == APPLICATION)
        command->from.application = optarg;
    else if (option == LINK)
        command->request.link = true;
    else if (option == LINK_OPTIONS)
        command->request.link_options = optarg;
    else if (option == SOURCE_ONLY)
        command->output.source_only = true;
    else if (option == 'M')
        build_output_take_depfile(&command->output, argc, argv);
    else if (!take_inspection(command, option) && !output_take(&command->output.output, option))
        request_take(&command->request, option, argv);
}

void build_command_parse(struct build_command *command, int argc, char **argv)
{
    static const struct option names[] = {
        {"local-size", required_argument, NULL, LOCAL_SIZE},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"force", no_argument, NULL, FORCE},
        {"quiet", no_argument, NULL, 'q'},
        {"verbose", no_argument, NULL, 'v'},
        {"source-only", no_argument, NULL, SOURCE_ONLY},
        {"project", required_argument, NULL, PROJECT},
        {"from", required_argument, NULL, FROM},
        {"application", required_argument, NULL, APPLICATION},
        {"link", no_argument, NULL, LINK},
        {"link-options", required_argument, NULL, LINK_OPTIONS},
        {"matrix", required_argument, NULL, MATRIX},
        {"emit", required_argument, NULL, EMIT},
        {"resources", no_argument, NULL, RESOURCES},
        {"kernel", required_argument, NULL, KERNEL},
        {"max-spills", required_argument, NULL, MAX_SPILLS},
        {"compile-commands", required_argument, NULL, COMPILE_COMMANDS},
        COLOUR_OPTION,
        OUTPUT_OPTIONS,
        REQUEST_OPTIONS,
        COMMON_OPTIONS,
    };
    axis_list axes = {0};
    command->batch = (struct batch_options){.local_sizes = "", .jobs = cpu_usable_count()};
    expand_argument_files(&argc, &argv);
    for (int option; (option = next_option(
                          argc, argv, REQUEST_LETTERS OUTPUT_LETTERS "j:qvESM::", names)) != -1;) {
        if (option == MATRIX)
            matrix_take(&axes, optarg);
        else
            take_option(command, option, argc, argv);
    }
    command->files = argv + optind;
    command->file_count = (size_t)(argc - optind);
    command->requests = matrix_expand(&command->request, &axes);
    command->from.quiet = command->quiet;
    command->from.verbose = command->verbose;
    if (command->project || command->file_count + command->from.places.count == 0)
        check_project(command);
    if (command->from.places.count)
        check_from(command);
    else
        check_files(command);
    if (command->request.link_options && !command->request.link)
        die_usage("--link-options goes with --link");
    check_outputs(command);
}
