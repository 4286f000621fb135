#include "base/record.h"
#include "catalog.h"
#include "commands/commands.h"
#include "print.h"

static const char help[] =
    "usage: clcc log [OPTION]... [FILE|KEY]\n"
    "\n"
    "Prints a stored build log; without an argument, that of the latest build by any application.\n"
    "\n"
    "  --failed              only a build that failed\n"
    "  -d, --device DEVICE   only for this device; may be repeated\n"
    "  --raw                 the driver's own bytes\n"
    "\n"
    "Example: clcc log --failed\n";

static enum exit_status run(int argc, char **argv)
{
    enum {
        FAILED = OPTION_OWN,
        RAW
    };
    static const struct option names[] = {
        {"failed", no_argument, NULL, FAILED},
        {"raw", no_argument, NULL, RAW},
        {"device", required_argument, NULL, 'd'},
        COMMON_OPTIONS,
    };
    text_list devices = {0};
    struct catalog_query query = {.devices = &devices};
    bool raw = false;
    for (int option; (option = next_option(argc, argv, "d:", names)) != -1;) {
        if (option == 'd')
            TOOL_PUSH(&devices, optarg);
        query.failed_only |= option == FAILED;
        raw |= option == RAW;
    }
    expect_operands(argc, argv, 0, 1, "");
    query.operand = argv[optind];

    const stored_list found = catalog_find(&query);
    VEC_EACH(stored, &found) {
        const struct span log = record_get(stored_section(stored, SECTION_LOG), "log");
        if (raw)
            fwrite(log.data, 1, log.size, stdout);
        else
            print_block(stdout, log);
    }
    return EXIT_DONE;
}

const struct command command_log = {"log", "print a build log", help, run};
