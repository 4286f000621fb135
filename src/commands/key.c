#include "base/record.h"
#include "build/request.h"
#include "cli/print.h"
#include "commands/commands.h"
#include "explain/compare.h"

static const char help[] =
    "usage: clcc key [OPTION]... FILE\n"
    "\n"
    "Prints the key that the file has on each device, without compiling. With several\n"
    "targets, each line also names its devices.\n"
    "\n" REQUEST_HELP
    "  --explain              print all that goes into the key, a line each, to compare with diff\n"
    "\n"
    "Example: clcc key --explain -d 0.0 -D TILE=16 gemm.cl\n";

static void add_fields(text_list *lines, const char *prefix, struct span record)
{
    struct cursor cursor = {.rest = record};
    for (struct field field; record_next(&cursor, &field);)
        TOOL_PUSH(lines, tool_printf("%s%.*s %s", prefix, SPAN_ARG(field.name), field.value.data));
}

/* The key's fields, then what stands behind two of its digests. Headers go by the names that
 * they are included by, since their paths are not in the key. */
static text_list explanation(const struct build *build, const struct result *result)
{
    const struct inputs inputs = inputs_of_build(build, result);
    text_list lines = {0};
    add_fields(&lines, "", inputs.key_fields);
    struct cursor cursor = {.rest = inputs.includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        const bool quoted = span_is(record_get(include, "form"), "quoted");
        TOOL_PUSH(&lines,
                  tool_printf("includes.file %c%s%c %s (%s)", quoted ? '"' : '<',
                              record_text(include, "name"), quoted ? '"' : '>',
                              record_text(include, "digest"), record_text(include, "place")));
    }
    add_fields(&lines, "target.", inputs.target);
    return lines;
}

struct printer {
    const device_choice *devices;
    bool explain;
    bool several;
    json_t *keys; /* with --json */
};

static void print_key(const struct printer *printer, const struct build *build,
                      const struct result *result)
{
    const char *labels = target_labels(printer->devices, result->target);
    const text_list lines = printer->explain ? explanation(build, result) : (text_list){0};
    if (!printer->keys) {
        printf("%s%s\n", digest_hex(result->key).text,
               printer->several
                   ? tool_printf("  %s  %s", labels, escaped(result->target->device_name))
                   : "");
        VEC_EACH(line, &lines)
            printf("  %s\n", escaped(*line));
        return;
    }
    json_t *object = append_object(printer->keys);
    put_text(object, "key", digest_hex(result->key).text);
    put_text(object, "device", result->target->device_name);
    put(object, "device_ids", json_list(labels, ','));
    json_t *input = printer->explain ? put_array(object, "input") : NULL;
    VEC_EACH(line, &lines)
        append(input, json_span(span_of(*line)));
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {
        {"explain", no_argument, NULL, OPTION_OWN}, REQUEST_OPTIONS, COMMON_OPTIONS};
    struct request request = {0};
    struct printer printer = {0};
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS, names)) != -1;)
        printer.explain |= !request_take(&request, option, argv);
    expect_operands(argc, argv, 1, 1, "the file");

    const device_choice devices = request_devices(&request);
    const struct planned_file *file = plan_one_file(argv[optind], &request, &devices);
    VEC_EACH(build, &file->builds)
        if ((*build)->uncached.reason != REASON_NONE)
            die(EXIT_FAILED, "%s has no key: %s", file->path, (*build)->uncached.text);

    json_t *document = tool.json ? json_object() : NULL;
    printer.devices = &devices;
    printer.several = file->builds.count > 1 || file->builds.at[0]->results.count > 1;
    printer.keys = document ? put_array(document, "keys") : NULL;
    VEC_EACH(build, &file->builds)
        VEC_EACH(result, &(*build)->results)
            print_key(&printer, *build, *result);
    if (document)
        print_json(document);
    return EXIT_DONE;
}

const struct command command_key = {"key", "print a file's cache key", help, run};
