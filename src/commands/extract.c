#include <errno.h>

#include "build/request.h"
#include "catalog/catalog.h"
#include "cli/output_files.h"
#include "commands/commands.h"
#include "flow/build.h"
#include "os/tool/terminal.h"

static const char help[] =
    "usage: clcc extract -o BINARY [OPTION]... FILE|KEY\n"
    "\n"
    "Writes the driver's own binary, as clCreateProgramWithBinary takes it. For a file that is\n"
    "the one for today's source, headers and driver, with the options given or, if there are\n"
    "none, those of its latest build.\n"
    "\n"
    "  -o, --output BINARY    where to; - is standard output\n" REQUEST_HELP "\n"
    "Example: clcc extract -o saxpy.bin -d 0.0 kernels/saxpy.cl\n";

typedef VEC(const struct result *) result_list;

static void add_hits(result_list *hits, const char *path, const struct request *request,
                     const device_choice *devices)
{
    const struct planned_file *file = plan_one_file(path, request, devices);
    VEC_EACH(build, &file->builds) {
        build_find(*build, FIND_HERE);
        VEC_EACH(result, &(*build)->results)
            if ((*result)->outcome == OUTCOME_HIT)
                TOOL_PUSH(hits, *result);
    }
}

static struct span binary_of_file(const char *path, struct request *request)
{
    const device_choice devices = request_devices(request);
    result_list hits = {0};
    add_hits(&hits, path, request, &devices);
    if (hits.count == 0 && !request->options) {
        request->options =
            catalog_find(&(struct catalog_query){path, &request->devices, .which = FIND_ANY})
                .at[0]
                .meta.options;
        add_hits(&hits, path, request, &devices);
    }
    if (hits.count == 0)
        die(EXIT_FAILED, "%s is not cached as it is now: run 'clcc build' on it first", path);
    if (hits.count > 1)
        die_usage("%s is cached for several devices, such as %s and %s: choose one with -d", path,
                  target_labels(&devices, hits.at[0]->target),
                  target_labels(&devices, hits.at[1]->target));
    return buf_span(&hits.at[0]->product.binary);
}

static struct span binary_of_key(const char *key, const struct request *request)
{
    const struct stored *stored =
        catalog_find(&(struct catalog_query){key, &request->devices, .which = FIND_ANY}).at;
    if (stored->kind != ITEM_ENTRY)
        die(EXIT_FAILED, "%s has no binary: %s", key,
            stored->kind == ITEM_JOB ? "it is waiting for a worker (see 'clcc warm')"
                                     : stored->meta.detail);
    return stored_section(stored, SECTION_BINARY);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'}, REQUEST_OPTIONS, COMMON_OPTIONS};
    struct request request = {0};
    const char *output = NULL;
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS "o:", names)) != -1;)
        if (!request_take(&request, option, argv))
            output = optarg;
    expect_operands(argc, argv, 1, 1, "the file or key");
    const char *operand = argv[optind];
    if (!output)
        die_usage("-o BINARY is missing");
    const bool to_stdout = strcmp(output, "-") == 0;
    const struct output_file file = {output, "-o", NULL};
    input_note(operand);
    if (!to_stdout)
        output_file_check(file);
    else if (file_is_terminal(FILE_STDOUT))
        die_usage("a binary would ruin the terminal: choose another -o");

    const struct span binary = is_key_operand(operand) ? binary_of_key(operand, &request)
                                                       : binary_of_file(operand, &request);
    if (!to_stdout)
        output_file_write(file, binary);
    else if (!file_write_fd(FILE_STDOUT, binary))
        die(EXIT_ENVIRONMENT, "cannot write %s: %s", output, strerror(errno));
    return EXIT_DONE;
}

const struct command command_extract = {"extract", "write the driver's raw binary to a file", help,
                                        run};
