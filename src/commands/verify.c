#include "cli/json.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "pack/contents.h"

static const char help[] =
    "usage: clcc verify [--repair] [PACK]...\n"
    "\n"
    "Checks every byte of every file in the cache, and lists the damaged ones. These are never\n"
    "loaded in any case: the next build replaces them. With packs, checks those instead.\n"
    "\n"
    "  --repair   delete the damaged files\n"
    "\n"
    "Example: clcc verify --repair\n";

struct check {
    bool repair;
    uint64_t checked;
    uint64_t removed;
    json_t *damaged;
};

static bool check_item(const struct item *item, void *data)
{
    struct check *check = data;
    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    struct error error;
    if (!item_is_record(item->kind))
        return true;
    const bool sound = store_open(&entry, item->path, item->key, &record, &meta, &error) &&
                       entry_check(&entry, &error) &&
                       (item->kind != ITEM_ENTRY || entry_has_binary(&entry, &error));
    entry_close(&entry);
    buf_free(&record);
    if (!sound && error.fault == FAULT_ABSENT)
        return true; /* trimmed meanwhile */
    check->checked++;
    if (sound)
        return true;

    /* One that is only too new, or closed to this user, is someone else's good entry. */
    struct error removal = {0};
    const bool removed =
        check->repair && error.fault == FAULT_CORRUPT && store_remove(item->path, &removal);
    check->removed += removed;
    json_t *object = append_object(check->damaged);
    put_text(object, "key", digest_hex(item->key).text);
    put_text(object, "path", item->path);
    put_text(object, "problem", error.text);
    put(object, "removed", json_boolean(removed));
    if (!tool.json)
        printf("%s  %s\n", digest_hex(item->key).text, escaped(error.text));
    if (removal.fault != FAULT_NONE)
        complain("%s", removal.text);
    return true;
}

static void check_pack(struct check *check, const char *path)
{
    struct error error;
    check->checked++;
    if (pack_visit(path, NULL, NULL, &error))
        return;
    json_t *object = append_object(check->damaged);
    put_text(object, "key", "");
    put_text(object, "path", path);
    put_text(object, "problem", error.text);
    put(object, "removed", json_false());
    if (!tool.json)
        puts(escaped(error.text));
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {{"repair", no_argument, NULL, OPTION_OWN},
                                          COMMON_OPTIONS};
    struct check check = {0};
    while (next_option(argc, argv, "", names) != -1)
        check.repair = true;
    if (check.repair && optind < argc)
        die_usage("--repair is for the cache: a damaged pack must be made anew");

    struct error error;
    check.damaged = json_array();
    for (int i = optind; i < argc; i++)
        check_pack(&check, argv[i]);
    if (optind == argc && !store_walk(check.repair ? tool_cache_dir_to_change() : tool_cache_dir(),
                                      "", check_item, &check, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);

    const size_t damaged = json_array_size(check.damaged);
    if (tool.json) {
        json_t *document = json_object();
        put_number(document, "checked", check.checked);
        put(document, "damaged", check.damaged);
        print_json(document);
    } else {
        printf("%s checked, %zu damaged%s\n", plural(check.checked, "file", "files"), damaged,
               check.repair ? tool_printf(", %s", plural(check.removed, "removed", "removed"))
                            : "");
        json_decref(check.damaged);
    }
    return damaged > check.removed ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_verify = {"verify", "check the cache for damage", help, run};
