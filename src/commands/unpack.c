#include "catalog.h"
#include "commands/commands.h"
#include "pack/contents.h"
#include "pack/packer.h"
#include "print.h"

static const char help[] =
    "usage: clcc unpack PACK...\n"
    "\n"
    "Copies a pack's entries into the cache, unless it has them as finished already. Names stay\n"
    "behind: they exist in packs only. A pack can also be used in place, through CLCC_PATH.\n"
    "\n"
    "Example: clcc unpack app.pack\n";

struct totals {
    uint64_t stored;
    uint64_t present;
};

static bool is_present(const struct entry_content *content)
{
    struct sections sections = {0};
    const bool found =
        shelf_read_entry(&(struct shelf){.path = tool_cache_dir()}, content->key, &sections);
    const struct entry_content local = sections_content(&sections, content->key);
    const bool as_good = found && entry_worth(&local) >= entry_worth(content);
    sections_free(&sections);
    return as_good;
}

static void store_item(enum pack_kind kind, const struct entry_content *content, void *data)
{
    struct totals *totals = data;
    struct entry_content kept = *content;
    struct error error;
    if (kind != PACK_ENTRY)
        return;
    if (!settings_on(&tool_cache()->settings, SETTING_KEEP_SOURCE))
        kept.section[SECTION_SOURCE] = kept.section[SECTION_HEADERS] =
            kept.section[SECTION_RECIPE] = span_of("");
    if (is_present(&kept))
        totals->present++;
    else if (cache_put(tool_cache(), &kept, ITEM_ENTRY, PUBLISH_REPLACE, &error))
        totals->stored++;
    else
        die(EXIT_ENVIRONMENT, "%s", error.text);
}

static enum exit_status run(int argc, char **argv)
{
    struct totals totals = {0};
    struct error error;
    struct cause cause;
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 1, argc, "the pack");
    /* All are checked first, so that a damaged one leaves the cache as it was. */
    for (int i = optind; i < argc; i++)
        if (!pack_visit(argv[i], NULL, NULL, &error))
            die(EXIT_FAILED, "%s", error.text);
    if (!cache_can_store(tool_cache(), &cause))
        die(EXIT_ENVIRONMENT, "%s", cause.text);
    for (int i = optind; i < argc; i++)
        if (!pack_visit(argv[i], store_item, &totals, &error))
            die(EXIT_FAILED, "%s", error.text);

    if (tool.json) {
        json_t *document = json_object();
        put_number(document, "stored", totals.stored);
        put_number(document, "present", totals.present);
        print_json(document);
    } else {
        printf("%s stored, %s there already\n", plural(totals.stored, "entry", "entries"),
               plural(totals.present, "was", "were"));
    }
    return EXIT_DONE;
}

const struct command command_unpack = {"unpack", "copy a pack's entries into the cache", help, run};
