/* Reading a command's options and operands. A mistake in them ends the tool with a usage error. */
#ifndef CLCC_CLI_ARGUMENTS_H
#define CLCC_CLI_ARGUMENTS_H

#include <getopt.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/tool.h"

/* The values of long options that have no letter. A command numbers its own from OPTION_OWN on. */
enum {
    OPTION_JSON = 256,
    OPTION_CACHE_DIR,
    OPTION_OPTIONS,
    OPTION_SPEC,
    OPTION_TARGET,
    OPTION_COLOUR,
    OPTION_OWN
};

/* Ends every command's table of long options. */
#define COMMON_OPTIONS                                                                             \
    {"help", no_argument, NULL, 'h'}, {"json", no_argument, NULL, OPTION_JSON},                    \
        {"cache-dir", required_argument, NULL, OPTION_CACHE_DIR},                                  \
    {                                                                                              \
        NULL, 0, NULL, 0                                                                           \
    }

/* For a command that prints diagnostics. next_option takes it. */
#define COLOUR_OPTION                                                                              \
    {                                                                                              \
        "color", optional_argument, NULL, OPTION_COLOUR                                            \
    }
#define COLOUR_HELP "  --color[=WHEN]         always, never or auto\n"

/* Works like getopt_long, but deals with the common options and with errors itself. With a '+'
 * before the letters, the options end at the first operand. */
int next_option(int argc, char **argv, const char *letters, const struct option *names);

/* For a command that has the common options only. */
void parse_common_options(int argc, char **argv);

/* Call this after reading the options. It exits unless the number of operands is within the bounds.
 * `what` names a missing operand in the message. */
void expect_operands(int argc, char **argv, int least, int most, const char *what);

/* ---- Files of arguments ----
 *
 * An argument @FILE stands for the words in that file, as it does for cc. Quotes and backslashes
 * keep a word together, and the file may name further ones. */

/* Replaces the arguments by a list in the tool's arena. It exits if a file cannot be read. An
 * argument is left as it is if a file has that very name, with the @. */
void expand_argument_files(int *argc, char ***argv);

/* ---- Values ----
 *
 * Values of options that several commands take. Each exits with a usage error for a bad one. */

/* -j */
size_t parse_jobs(const char *text);
/* seconds, to nanoseconds */
uint64_t parse_timeout(const char *text);
/* --max-spills */
uint64_t parse_spills(const char *text);
/* "90s", "30d", to nanoseconds */
uint64_t parse_duration(const char *text);

/* The value of --application. An empty one, as from an unset variable, is a mistake. */
const char *parse_application(const char *text);

#endif
