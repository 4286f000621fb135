/* `gc` and `clear`, which is gc down to nothing. */
#include "commands/commands.h"
#include "json.h"
#include "print.h"
#include "store/journal.h"
#include "store/remote_state.h"
#include "store/trim.h"
#include "values.h"

static const char gc_help[] =
    "usage: clcc gc [--max-size SIZE] [--max-age AGE]\n"
    "\n"
    "Deletes the least recently used entries until the cache fits SIZE (default: the max_size\n"
    "setting, which also holds without this command). A SIZE of 0 is no limit.\n"
    "\n"
    "  --max-age AGE   also delete what has not been used for that long: 12h, 30d\n"
    "\n"
    "Example: clcc gc --max-size 500M\n";

static const char clear_help[] =
    "usage: clcc clear\n"
    "\n"
    "Deletes all entries, logs and counters, and nothing that clcc did not write.\n"
    "\n"
    "Example: clcc clear --cache-dir build/kernels\n";

/* What a link leads to is not the cache's. */
static const char *dir_to_trim(void)
{
    const char *dir = tool_cache_dir_to_change();
    const char *inner = tool_printf("%s/" STORE_FOLDER, dir);
    struct stat status;
    if (lstat(inner, &status) == 0 && S_ISLNK(status.st_mode))
        die(EXIT_ENVIRONMENT,
            "%s is a link, which is not followed: make the cache's own folder the link", inner);
    return dir;
}

static enum exit_status trim_to(uint64_t limit, uint64_t max_age_ns)
{
    struct trim_result result;
    struct error error;
    if (!trim_store(dir_to_trim(), (struct trim_rule){limit, limit, max_age_ns}, &result, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    if (tool.json) {
        json_t *document = json_object();
        put_number(document, "removed", result.removed_files);
        put_number(document, "removed_size", result.removed_bytes);
        put_number(document, "kept", result.kept_files);
        put_number(document, "kept_size", result.kept_bytes);
        print_json(document);
    } else {
        printf("removed %s (%s), kept %s (%s)\n", plural(result.removed_files, "file", "files"),
               format_size(result.removed_bytes), plural(result.kept_files, "file", "files"),
               format_size(result.kept_bytes));
    }
    return EXIT_DONE;
}

static enum exit_status run_gc(int argc, char **argv)
{
    static const struct option names[] = {{"max-size", required_argument, NULL, OPTION_OWN},
                                          {"max-age", required_argument, NULL, OPTION_OWN + 1},
                                          COMMON_OPTIONS};
    const char *size = NULL;
    uint64_t max_age_ns = 0;
    for (int option; (option = next_option(argc, argv, "", names)) != -1;) {
        if (option == OPTION_OWN)
            size = optarg;
        else
            max_age_ns = parse_duration(optarg) + 1;
    }
    expect_operands(argc, argv, 0, 0, "");

    uint64_t limit = tool_cache()->settings.value[SETTING_MAX_SIZE].number;
    if (size && !parse_size(span_of(size), &limit))
        die_usage("--max-size needs a size such as 500M or 5G, not '%s'", size);
    return trim_to(limit ? limit : UINT64_MAX, max_age_ns);
}

static enum exit_status run_clear(int argc, char **argv)
{
    struct error error;
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 0, 0, "");
    if (!journal_clear(dir_to_trim(), &error) || !remote_state_clear(dir_to_trim(), &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    return trim_to(0, 0);
}

const struct command command_gc = {"gc", "shrink the cache to a size", gc_help, run_gc};
const struct command command_clear = {"clear", "empty the cache", clear_help, run_clear};
