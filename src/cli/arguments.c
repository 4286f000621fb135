#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>

/* The argument that getopt has just found fault with. */
static const char *faulty_argument(char **argv)
{
    const char *last = argv[optind - 1];
    if (optopt <= 0 || optopt >= OPTION_JSON || span_starts(span_of(last), "--"))
        return last;
    /* While letters are left in an argument, getopt has not moved past it. */
    const char *current = argv[optind];
    return current && current[0] == '-' && current[1] == optopt && current[2]
               ? current
               : tool_printf("-%c", optopt);
}

static enum colour parse_colour(const char *when)
{
    if (!when || strcmp(when, "always") == 0)
        return COLOUR_ALWAYS;
    if (strcmp(when, "never") != 0 && strcmp(when, "auto") != 0)
        die_usage("--color takes always, never or auto, not '%s'", when);
    return strcmp(when, "never") == 0 ? COLOUR_NEVER : COLOUR_ON_TERMINAL;
}

int next_option(int argc, char **argv, const char *letters, const struct option *names)
{
    const bool in_order = letters[0] == '+';
    const char *all_letters = tool_printf("%s:h%s", in_order ? "+" : "", letters + in_order);
    for (;;) {
        const int option = getopt_long(argc, argv, all_letters, names, NULL);
        switch (option) {
        case 'h':
            fputs(tool.command->help, stdout);
            exit(EXIT_DONE);
        case OPTION_JSON:
            tool.json = true;
            break;
        case OPTION_CACHE_DIR:
            if (!*optarg)
                die_usage("--cache-dir needs a folder");
            tool.cache_dir = optarg;
            break;
        case OPTION_COLOUR:
            tool.colour = parse_colour(optarg);
            break;
        case ':':
            die_usage("%s needs a value", faulty_argument(argv));
        case '?':
            die_usage("unknown option '%s'", faulty_argument(argv));
        default:
            return option;
        }
    }
}

void parse_common_options(int argc, char **argv)
{
    static const struct option names[] = {COMMON_OPTIONS};
    next_option(argc, argv, "", names);
}

void expect_operands(int argc, char **argv, int least, int most, const char *what)
{
    if (argc - optind < least)
        die_usage("%s is missing", what);
    if (argc - optind > most)
        die_usage("unexpected argument '%s'", argv[optind + most]);
}
