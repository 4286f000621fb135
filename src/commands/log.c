#include "base/record.h"
#include "build/request.h"
#include "cli/print.h"
#include "commands/commands.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"

static const char help[] =
    "usage: clcc log [OPTION]... [FILE|KEY]\n"
    "\n"
    "Prints a stored build log, with real paths and the source as it was compiled. For a file,\n"
    "that of its latest build on each device; without an argument, that of the latest build by\n"
    "any application. It loads no driver, unless DEVICE is a number or a type.\n"
    "\n"
    "  --failed               only a build that failed\n" CHOICE_HELP
    "  --raw                  the driver's own bytes, with nothing escaped\n"
    "  --sarif                SARIF 2.1.0, for code-scanning tools; with --failed, of the whole "
    "run\n" COLOUR_HELP "\n"
    "Example: clcc log --failed\n";

enum {
    FAILED = OPTION_OWN,
    RAW,
    SARIF
};

/* On stderr: which build this is. */
static void introduce(const struct stored *stored)
{
    const struct meta *meta = &stored->meta;
    complain("%s on %s, built %s by %s, key %s: %s%s", stored_name(stored), meta->device,
             format_time(meta->created_ns), meta->application, format_key(stored->key),
             stored_status(stored),
             stored->kind == ITEM_ENTRY || stored->kind == ITEM_JOB
                 ? ""
                 : tool_printf(": %s", meta->detail));
}

static void print_raw(const stored_list *found)
{
    VEC_EACH(stored, found) {
        const struct span logs = stored_section(stored, SECTION_LOG);
        const struct span log = record_get(logs, "log");
        const struct span output = record_get(logs, "output");
        if (found->count > 1)
            introduce(stored);
        fwrite(log.data, 1, log.size, stdout);
        if (log.size && !span_ends(log, "\n") && (output.size || found->count > 1))
            putchar('\n');
        fwrite(output.data, 1, output.size, stdout);
    }
}

static json_t *log_json(const stored_list *found, const struct collection *collection)
{
    json_t *document = json_object();
    json_t *builds = put_array(document, "builds");
    VEC_EACH(stored, found) {
        const struct span logs = stored_section(stored, SECTION_LOG);
        json_t *object = stored_json(stored);
        put_text(object, "detail", stored->meta.detail);
        put(object, "log", json_span(record_get(logs, "log")));
        put(object, "output", json_span(record_get(logs, "output")));
        append(builds, object);
    }
    export_json(put_array(document, "diagnostics"), collection);
    return document;
}

static json_t *sarif_of_programs(const stored_list *found)
{
    VEC(struct collection) programs = {0};
    struct map places = {0};
    VEC_EACH(stored, found) {
        const struct span id =
            span_of(tool_printf("%s %s", stored->meta.source, stored_name(stored)));
        size_t *place = map_get(&places, id);
        if (!place) {
            place = tool_alloc(sizeof *place);
            *place = programs.count;
            TOOL_PUSH(&programs, (struct collection){0});
            need_memory(map_put(&places, &tool.arena, id, place));
        }
        collect_stored(&programs.at[*place], stored, NULL);
    }
    return export_sarif(programs.at, programs.count, NULL);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {
        {"failed", no_argument, NULL, FAILED},
        {"raw", no_argument, NULL, RAW},
        {"sarif", no_argument, NULL, SARIF},
        COLOUR_OPTION,
        REQUEST_OPTIONS,
        COMMON_OPTIONS,
    };
    struct request request = {0};
    struct catalog_query query = {0};
    bool raw = false;
    bool sarif = false;
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS, names)) != -1;) {
        request_take(&request, option, argv);
        if (option == FAILED)
            query.which = FIND_FAILED;
        raw |= option == RAW;
        sarif |= option == SARIF;
    }
    expect_operands(argc, argv, 0, 1, "");
    if (raw + sarif + tool.json > 1)
        die_usage("choose one of --raw, --json and --sarif");
    query.operand = argv[optind];
    query.devices = request_device_names(&request);
    query.options = request.options;
    query.whole_run = sarif && query.which == FIND_FAILED && !query.operand;

    const stored_list found = catalog_find(&query);
    if (query.whole_run) {
        print_json(sarif_of_programs(&found));
        return EXIT_DONE;
    }
    if (raw) {
        print_raw(&found);
        return EXIT_DONE;
    }
    struct collection collection = {0};
    VEC_EACH(stored, &found)
        collect_stored(&collection, stored,
                       query.operand && !is_key_operand(query.operand) ? query.operand : NULL);
    if (sarif || tool.json) {
        print_json(sarif ? export_sarif(&collection, 1, NULL) : log_json(&found, &collection));
        return EXIT_DONE;
    }
    VEC_EACH(stored, &found)
        introduce(stored);
    if (collection.all.count == 0)
        complain("the compiler had nothing to say");
    render_diagnostics(stdout, &collection, true);
    return EXIT_DONE;
}

const struct command command_log = {"log", "print a build log", help, run};
