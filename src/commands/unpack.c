#include "cli/json.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "pack/contents.h"
#include "share/share.h"

static const char help[] =
    "usage: clcc unpack PACK...\n"
    "\n"
    "Copies a pack's entries into the cache, unless it has them as finished already. Names and\n"
    "portable entries exist in packs only. To use a pack in place, put it on CLCC_PATH.\n"
    "\n"
    "Example: clcc unpack app.pack\n";

struct totals {
    uint64_t stored;
    uint64_t present;
    uint64_t portable;
};

static void store_item(enum pack_kind kind, const struct entry_content *content, void *data)
{
    struct totals *totals = data;
    struct error error;
    bool was_present = false;
    totals->portable += kind == PACK_PORTABLE;
    if (kind != PACK_ENTRY)
        return;
    if (!entry_adopt(content, &was_present, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    totals->present += was_present;
    totals->stored += !was_present;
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
    if (totals.portable)
        complain("warning: %s left behind; to use the pack in place, put it on CLCC_PATH",
                 plural(totals.portable, "portable entry is", "portable entries are"));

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
