#include <limits.h>

#include "base/clock.h"
#include "base/record.h"
#include "base/words.h"
#include "batch.h"
#include "commands/commands.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "json.h"
#include "pack/from_build.h"
#include "print.h"
#include "values.h"
#include "worker/pool.h"

static const char help[] =
    "usage: clcc build [OPTION]... FILE...\n"
    "\n"
    "Compiles each file for each device, in parallel, unless it is cached already.\n"
    "\n" REQUEST_HELP
    "  --link                 compile the files separately, and link them into one program\n"
    "  --link-options STRING  for the linker\n"
    "  --local-size X[,Y[,Z]]\n"
    "                         also compile the code for launches of this work-group size, where "
    "the\n"
    "                         driver would otherwise do so at the first launch; may be "
    "repeated\n" OUTPUT_HELP
    "  --source-only          pack the sources and compile nothing, which needs no device\n"
    "  -MD, -MF FILE          with -o, list the files read, for make or ninja, in FILE (default:\n"
    "                         the pack's name with the suffix .d)\n"
    "  -j, --jobs N            run N compilers at once (default: one per processor)\n"
    "  --timeout SECONDS      give up on a file after this long\n"
    "  --force                compile even what is cached\n"
    "  -q, --quiet            print only warnings and errors\n"
    "  -v, --verbose          also print the optimizer's remarks\n"
    "\n"
    "Example: clcc build -d gpu -I include -D TILE=16 kernels/*.cl\n";

enum {

    MAX_LOCAL_SIZE = 1 << 20
};

struct session {
    struct batch_options batch;
    struct build_output output;
    enum stage stage; /* of the file being reported */
    bool quiet;
    bool verbose;
    uint64_t largest_group; /* of the local sizes asked for */
    bool blamed_remote;
    uint64_t counts[OUTCOME_COUNT];
    enum exit_status status;
    json_t *results;
    json_t *diagnostics;
};

static const char *const words[OUTCOME_COUNT] = {"cached", "compiled", "uncached", "failed"};

static void worsen(struct session *session, enum exit_status status)
{
    if (status > session->status)
        session->status = status;
}

static void add_json(struct session *session, const char *path, const struct result *result)
{
    json_t *object = append_object(session->results);
    put_text(object, "file", path);
    put_text(object, "step", stage_name(session->stage));
    put_text(object, "outcome", outcome_name(result->outcome));
    put_text(object, "reason", reason_name(result->cause.reason));
    put_text(object, "detail", result->cause.text);
    put_text(object, "key", digest_hex(result->key).text);
    put_text(object, "device", result->target->device_name);
    put(object, "device_ids",
        json_list(target_labels(session->batch.devices, result->target), ','));
    put_seconds(object, "compile_seconds", result->compile_ns);
    put(object, "local_sizes", json_list(buf_text(&result->local_sizes), ' '));
    put(object, "log", json_span(buf_span(&result->log)));
}

/* Says what went wrong, if anything did. */
static void judge(struct session *session, const char *path, const struct result *result)
{
    const enum reason reason = result->cause.reason;
    const char *where = tool_printf("%s on %s", path, result->target->device_name);
    if (reason_blames_remote(reason) &&
        (!session->blamed_remote || reason == REASON_REMOTE_REFUSED)) {
        complain("warning: %s: %s", where, result->cause.text);
        session->blamed_remote |= reason != REASON_REMOTE_REFUSED;
    }
    if (result->outcome == OUTCOME_FAILED) {
        complain("%s: %s%s", where, reason == REASON_BUILD_ERROR ? "the build failed: " : "",
                 result->cause.text);
        worsen(session, EXIT_FAILED);
    } else if (result->outcome == OUTCOME_UNCACHED) {
        complain("%s: not cached: %s", where, result->cause.text);
        if (reason == REASON_CANNOT_STORE || reason == REASON_NO_BINARY || reason == REASON_MEMORY)
            worsen(session, EXIT_ENVIRONMENT);
    } else if (result->outcome == OUTCOME_MISS &&
               result->target->vendor->finishing == FINISHING_VARIANTS && result->kernels.size &&
               !words_cover(buf_span(&result->local_sizes), span_of(session->batch.local_sizes))) {
        complain("warning: %s: the driver did not make code for every local size", where);
    }
}

static void report_result(struct session *session, const char *path, const struct result *result)
{
    session->counts[result->outcome]++;
    judge(session, path, result);
    if (tool.json)
        add_json(session, path, result);
    else if (!session->quiet)
        printf("%-8s  %s  %-3s  %8s  %s\n",
               result->cause.reason == REASON_REMOTE ? "fetched" : words[result->outcome],
               format_key(result->key), target_labels(session->batch.devices, result->target),
               result->outcome == OUTCOME_HIT
                   ? ""
                   : format_duration(result->compile_ns + result->finish_ns),
               escaped(path));
}

static void report_unreadable(struct session *session, const char *path, const struct error *error)
{
    complain("%s", error->text);
    worsen(session, EXIT_FAILED);
    session->counts[OUTCOME_FAILED]++;
    if (!tool.json)
        return;
    json_t *object = append_object(session->results);
    put_text(object, "file", path);
    put_text(object, "outcome", outcome_name(OUTCOME_FAILED));
    put_text(object, "reason", "unreadable");
    put_text(object, "detail", error->text);
}

static void report_file(const struct planned_file *file, const struct error *error, void *data)
{
    struct session *session = data;
    struct collection collection = {0};
    if (error)
        report_unreadable(session, file->path, error);
    VEC_EACH(build, &file->builds)
        VEC_EACH(result, &(*build)->results)
            collect_build(&collection, *build, *result);
    render_diagnostics(stderr, &collection, session->verbose);
    if (tool.json)
        export_json(session->diagnostics, &collection);
    VEC_EACH(build, &file->builds) {
        session->stage = (*build)->recipe.stage;
        VEC_EACH(result, &(*build)->results)
            report_result(session, file->path, *result);
        if (build_is_hopeless(*build)) {
            complain("%s was not compiled", file->path);
            worsen(session, EXIT_FAILED);
        }
    }
    if (!error && session->output.output.path && !build_output_add(&session->output, file))
        worsen(session, EXIT_FAILED);
}

static void report_totals(struct session *session, uint64_t start_ns)
{
    json_t *document = tool.json ? json_object() : NULL;
    if (session->output.output.path && session->status == EXIT_DONE)
        build_output_write(&session->output, document, session->quiet);
    const uint64_t elapsed_ns = clock_ns() - start_ns;
    if (document) {
        put(document, "results", session->results);
        put(document, "diagnostics", session->diagnostics);
        json_t *totals = put_object(document, "totals");
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            put_number(totals, outcome_name(outcome), session->counts[outcome]);
        put_seconds(document, "seconds", elapsed_ns);
        print_json(document);
    } else if (!session->quiet && !session->output.source_only) {
        printf("%s in %s\n", format_counts(session->counts, words, OUTCOME_COUNT),
               format_duration(elapsed_ns));
    }
}

static void add_local_size(struct session *session, const char *text)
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
    buf_add_text(&list, session->batch.local_sizes);
    words_add(&list, span_of(tool_printf("%u,%u,%u", (unsigned)size[0], (unsigned)size[1],
                                         (unsigned)size[2])));
    session->batch.local_sizes = tool_keep(&list).data;
    if (size[0] * size[1] * size[2] > session->largest_group)
        session->largest_group = size[0] * size[1] * size[2];
}

static void check_local_sizes(const struct session *session)
{
    VEC_EACH(device, session->batch.devices) {
        const uint64_t most = query_device_number((*device)->id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
        if (session->largest_group > most &&
            device_target(*device)->vendor->finishing == FINISHING_VARIANTS)
            die_usage("a local size of %s is too large for device %s, which allows %u",
                      plural(session->largest_group, "item", "items"), (*device)->label,
                      (unsigned)most);
    }
}

static void parse_options(int argc, char **argv, struct session *session, struct request *request)
{
    enum {
        LOCAL_SIZE = OPTION_OWN,
        TIMEOUT,
        LINK,
        LINK_OPTIONS,
        SOURCE_ONLY,
        FORCE
    };
    static const struct option names[] = {
        {"local-size", required_argument, NULL, LOCAL_SIZE},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"force", no_argument, NULL, FORCE},
        {"quiet", no_argument, NULL, 'q'},
        {"verbose", no_argument, NULL, 'v'},
        {"source-only", no_argument, NULL, SOURCE_ONLY},
        {"link", no_argument, NULL, LINK},
        {"link-options", required_argument, NULL, LINK_OPTIONS},
        OUTPUT_OPTIONS,
        REQUEST_OPTIONS,
        COMMON_OPTIONS,
    };
    for (int option; (option = next_option(
                          argc, argv, REQUEST_LETTERS OUTPUT_LETTERS "j:qvM:", names)) != -1;) {
        if (option == LOCAL_SIZE)
            add_local_size(session, optarg);
        else if (option == 'j')
            session->batch.jobs = parse_jobs(optarg);
        else if (option == TIMEOUT)
            session->batch.timeout_ns = parse_timeout(optarg);
        else if (option == FORCE)
            session->batch.force = true;
        else if (option == 'q')
            session->quiet = true;
        else if (option == 'v')
            session->verbose = true;
        else if (option == LINK)
            request->link = true;
        else if (option == LINK_OPTIONS)
            request->link_options = optarg;
        else if (option == SOURCE_ONLY)
            session->output.source_only = true;
        else if (option == 'M')
            build_output_take_depfile(&session->output, argc, argv);
        else if (!output_take(&session->output.output, option))
            request_take(request, option, argv);
    }
    expect_operands(argc, argv, 1, INT_MAX, "the file to build");
    if (request->link_options && !request->link)
        die_usage("--link-options goes with --link");
    build_output_check(&session->output);
}

static void compile_all(struct session *session, char *const *paths, size_t count)
{
    /* Package builders have no home to write to, and a pack needs none. */
    struct cause cause;
    if (session->output.output.path && !cache_can_store(tool_cache(), &cause))
        tool_use_scratch_cache();
    const device_choice devices = choose_devices(&session->batch.request->devices);
    session->batch.devices = &devices;
    check_local_sizes(session);
    batch_run(&session->batch, paths, count);
    session->batch.devices = NULL;
}

static enum exit_status run(int argc, char **argv)
{
    const uint64_t start = clock_ns();
    struct request request = {0};
    struct session session = {
        .batch = {.request = &request,
                  .local_sizes = "",
                  .jobs = pool_processor_count(),
                  .finished = report_file,
                  .data = &session},
    };
    parse_options(argc, argv, &session, &request);
    session.results = tool.json ? json_array() : NULL;
    session.diagnostics = tool.json ? json_array() : NULL;
    const int together = request.link ? argc - optind : 1;
    for (int i = optind; session.output.source_only && i < argc; i += together)
        if (!build_output_add_source(&session.output, argv + i, (size_t)together, &request))
            worsen(&session, EXIT_FAILED);
    if (!session.output.source_only)
        compile_all(&session, argv + optind, (size_t)(argc - optind));
    report_totals(&session, start);
    return session.status;
}

const struct command command_build = {"build", "compile files into the cache", help, run};
