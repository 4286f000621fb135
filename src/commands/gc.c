/* The commands that delete: `gc`, `clear` and `rm`. */
#include "catalog/catalog.h"
#include "catalog/events.h"
#include "catalog/selection.h"
#include "cli/arguments.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "remote/state.h"
#include "store/store.h"
#include "worker/ledger.h"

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
    "usage: clcc clear [--application NAME]\n"
    "\n"
    "Deletes all entries, logs and counters, and nothing that clcc did not write.\n"
    "\n"
    "  --application NAME   only those of the application with exactly this name\n"
    "\n"
    "Example: clcc clear --cache-dir build/kernels\n";

static const char rm_help[] =
    "usage: clcc rm KEY...\n"
    "\n"
    "Deletes the entries with these keys, and their logs and jobs. If a key is unknown or\n"
    "ambiguous, nothing is deleted.\n"
    "\n"
    "Example: clcc rm 5cf1759f32cc 68160ace68c7\n";

/* What a link leads to is not the cache's. */
static const char *dir_to_trim(void)
{
    const char *dir = tool_cache_dir_to_change();
    const char *inner = tool_printf("%s/" STORE_FOLDER, dir);
    struct file_status status;
    if (file_link_status(inner, &status) && status.kind == FILE_LINK)
        die(EXIT_ENVIRONMENT,
            "%s is a link, which is not followed: make the cache's own folder the link", inner);
    return dir;
}

/* Deletes the chosen files, if there is a choice, and then trims the cache. */
static enum exit_status trim_to(uint64_t limit, uint64_t max_age_ns, const struct selection *chosen)
{
    struct trim_result result;
    struct trim_result of_chosen = {0};
    struct error error;
    if (chosen)
        selection_remove(chosen, &of_chosen);
    if (!trim_store(dir_to_trim(), (struct trim_rule){limit, limit, max_age_ns}, &result, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    result.removed_files += of_chosen.removed_files;
    result.removed_bytes += of_chosen.removed_bytes;
    if (tool.json) {
        json_t *document = json_object();
        put_number(document, "removed", result.removed_files);
        put_number(document, "removed_size", result.removed_bytes);
        put_number(document, "kept", result.kept_files);
        put_number(document, "kept_size", result.kept_bytes);
        json_t *keys = chosen ? put_array(document, "keys") : NULL;
        for (size_t i = 0; chosen && i < chosen->keys.count; i++)
            append(keys, json_string(digest_hex(chosen->keys.at[i]).text));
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
    return trim_to(limit ? limit : UINT64_MAX, max_age_ns, NULL);
}

/* Other commands take a part of a name, but a.py must not delete the entries of data.py. */
static enum exit_status clear_application(const char *name)
{
    const char *dir = dir_to_trim();
    const char *similar = NULL;
    struct selection chosen = {0};
    stored_list all = {0};
    struct error error;
    catalog_read(dir, "", &all);
    VEC_EACH(stored, &all) {
        if (strcmp(stored->meta.application, name) == 0)
            selection_add(&chosen, stored->key, stored->kind);
        else if (application_matches(stored->meta.application, name))
            similar = stored->meta.application;
    }
    if (chosen.keys.count == 0 && similar)
        complain("warning: '%s' has no entries, but '%s' has; give the whole name", name, similar);
    if (!journal_forget(dir, name, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    return trim_to(UINT64_MAX, 0, &chosen);
}

static enum exit_status run_clear(int argc, char **argv)
{
    static const struct option names[] = {{"application", required_argument, NULL, OPTION_OWN},
                                          COMMON_OPTIONS};
    const char *application = NULL;
    struct error error;
    while (next_option(argc, argv, "", names) != -1)
        application = parse_application(optarg);
    expect_operands(argc, argv, 0, 0, "");
    if (application)
        return clear_application(application);
    if (!journal_clear(dir_to_trim(), &error) || !remote_state_clear(dir_to_trim(), &error) ||
        !ledger_clear(&error) || !target_list_clear(dir_to_trim(), &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    return trim_to(0, 0, NULL);
}

static enum exit_status run_rm(int argc, char **argv)
{
    struct selection chosen = {0};
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 1, argc, "a key");
    dir_to_trim();
    for (int i = optind; i < argc; i++)
        selection_add_key(&chosen, argv[i]);
    return trim_to(UINT64_MAX, 0, &chosen);
}

const struct command command_gc = {"gc", "shrink the cache to a size", gc_help, run_gc};
const struct command command_clear = {"clear", "empty the cache", clear_help, run_clear};
const struct command command_rm = {"rm", "delete entries by their keys", rm_help, run_rm};
