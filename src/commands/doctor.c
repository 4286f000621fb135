#include "doctor/doctor.h"
#include "cli/arguments.h"
#include "commands/commands.h"
#include "doctor/thorough.h"

static const char help[] =
    "usage: clcc doctor\n"
    "       clcc doctor --thorough [-d DEVICE]... [--timeout SECONDS] [CHECK]...\n"
    "\n"
    "Checks the settings, the cache folder, the remote, the OpenCL loader and the drivers, says\n"
    "whether clcc is switched on, then builds, reloads and runs a kernel on each device. Each\n"
    "fault comes with its cure. The status is 1 if any check fails; warnings do not count.\n"
    "\n"
    "  --thorough          instead, compare hits with source builds on each device, and print a\n"
    "                      result that is fit for a bug report. This can take a minute. The "
    "checks\n"
    "                      are launches, arguments, attributes, images, printf, constants, link\n"
    "                      and header. The status is 3 if none of them could be run\n"
    "  -d, --device DEVICE with --thorough, check this device only (see 'clcc devices')\n"
    "  --timeout SECONDS   with --thorough, give up on a run after this long (default: 60)\n"
    "\n"
    "Example: clcc doctor --thorough -d gpu\n";

enum {
    TIMEOUT_SECONDS = 60
};

static enum exit_status run(int argc, char **argv)
{
    enum {
        THOROUGH = OPTION_OWN,
        TIMEOUT
    };
    static const struct option names[] = {{"thorough", no_argument, NULL, THOROUGH},
                                          {"device", required_argument, NULL, 'd'},
                                          {"timeout", required_argument, NULL, TIMEOUT},
                                          COMMON_OPTIONS};
    struct thorough_options options = {.timeout_ns = TIMEOUT_SECONDS * NS_PER_SECOND};
    bool thorough = false;
    bool needs_thorough = false;
    for (int option; (option = next_option(argc, argv, "d:", names)) != -1;) {
        thorough |= option == THOROUGH;
        needs_thorough |= option != THOROUGH;
        if (option == 'd')
            TOOL_PUSH(&options.devices, optarg);
        else if (option == TIMEOUT)
            options.timeout_ns = parse_timeout(optarg);
    }
    if (thorough) {
        for (int i = optind; i < argc; i++)
            TOOL_PUSH(&options.checks, argv[i]);
        return check_thoroughly(&options);
    }
    if (needs_thorough)
        die_usage("-d and --timeout go with --thorough");
    expect_operands(argc, argv, 0, 0, "");
    checkup_begin();
    check_cache();
    check_remote();
    check_drivers();
    check_switch();
    check_devices();
    return checkup_end() ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_doctor = {
    "doctor", "check that everything works, and say how to mend it", help, run};
