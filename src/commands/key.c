#include "commands/commands.h"
#include "json.h"
#include "print.h"
#include "request.h"

static const char help[] =
    "usage: clcc key [OPTION]... FILE\n"
    "\n"
    "Prints the key that the file has on each device, without compiling. With several\n"
    "targets, each line also names its devices.\n"
    "\n" REQUEST_HELP "\n"
    "Example: clcc key -d 0.0 -D TILE=16 gemm.cl\n";

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {REQUEST_OPTIONS, COMMON_OPTIONS};
    struct request request = {0};
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS, names)) != -1;)
        request_take(&request, option, argv);
    expect_operands(argc, argv, 1, 1, "the file");

    const device_choice devices = choose_devices(&request.devices);
    struct planned_file *file = plan_one_file(argv[optind], &request, &devices);
    VEC_EACH(build, &file->builds)
        if ((*build)->uncached.reason != REASON_NONE)
            die(EXIT_FAILED, "%s has no key: %s", file->path, (*build)->uncached.text);

    const bool several = file->builds.count > 1 || file->builds.at[0]->results.count > 1;
    json_t *document = json_object();
    json_t *keys = put_array(document, "keys");
    VEC_EACH(build, &file->builds) {
        VEC_EACH(each, &(*build)->results) {
            const struct result *result = *each;
            const char *labels = target_labels(&devices, result->target);
            json_t *object = append_object(keys);
            put_text(object, "key", digest_hex(result->key).text);
            put_text(object, "device", result->target->device_name);
            put(object, "device_ids", json_list(labels, ','));
            if (!tool.json)
                printf("%s%s\n", digest_hex(result->key).text,
                       several
                           ? tool_printf("  %s  %s", labels, escaped(result->target->device_name))
                           : "");
        }
    }
    if (tool.json)
        print_json(document);
    else
        json_decref(document);
    return EXIT_DONE;
}

const struct command command_key = {"key", "print a file's cache key", help, run};
