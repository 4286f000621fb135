#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/amount.h"
#include "base/record.h"
#include "cli/output_files.h"
#include "key/recipe.h"
#include "os/clock.h"
#include "os/file.h"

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

/* ---- Files of arguments ---- */

enum {
    MAX_DEPTH = 16,
    MAX_ARGUMENTS = 1000000
};

typedef VEC(char *) argument_list;

/* Takes the next word off the text, which starts at it. */
static char *take_word(struct span *text, const char *path)
{
    struct buf word = {0};
    char quote = '\0';
    size_t i = 0;
    for (; i < text->size && (quote || !is_space(text->data[i])); i++) {
        const char c = text->data[i];
        if (c == '\\' && quote != '\'' && i + 1 < text->size)
            buf_add_char(&word, text->data[++i]);
        else if (c == quote || (!quote && (c == '"' || c == '\'')))
            quote = (char)(quote ? '\0' : c);
        else
            buf_add_char(&word, c);
    }
    if (quote)
        die_usage("%s has a quote that is not closed", path);
    *text = span_trim(span_after(*text, i));
    return (char *)tool_keep(&word).data;
}

static void add_argument(argument_list *list, char *argument, unsigned depth)
{
    if (argument[0] != '@' || !argument[1] || file_exists(argument)) {
        TOOL_PUSH(list, argument);
        return;
    }
    struct buf content = {0};
    struct error error;
    if (depth > MAX_DEPTH || list->count > MAX_ARGUMENTS)
        die_usage("%s names itself, or too many other files", argument + 1);
    if (!source_read(argument + 1, false, &content, &error))
        die_usage("%s", error.text);
    input_note(argument + 1);
    buf_replace(&content, "\\\r\n", " ");
    buf_replace(&content, "\\\n", " ");
    for (struct span text = span_trim(tool_keep(&content)); text.size;)
        add_argument(list, take_word(&text, argument + 1), depth + 1);
}

void expand_argument_files(int *argc, char ***argv)
{
    argument_list list = {0};
    TOOL_PUSH(&list, (*argv)[0]);
    for (int i = 1; i < *argc; i++)
        add_argument(&list, (*argv)[i], 0);
    *argc = (int)list.count;
    TOOL_PUSH(&list, NULL);
    *argv = list.at;
}

/* ---- Values ---- */

enum {
    MAX_JOBS = 1024
};

size_t parse_jobs(const char *text)
{
    uint64_t jobs = 0;
    if (!parse_number(span_of(text), &jobs) || jobs < 1 || jobs > MAX_JOBS)
        die_usage("-j needs a number from 1 to %d, not '%s'", MAX_JOBS, text);
    tool.has_jobs = true;
    return (size_t)jobs;
}

uint64_t parse_timeout(const char *text)
{
    char *end = NULL;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds < 1e9))
        die_usage("--timeout needs a positive number of seconds, not '%s'", text);
    return (uint64_t)(seconds * (double)NS_PER_SECOND);
}

uint64_t parse_spills(const char *text)
{
    uint64_t bytes = 0;
    if (!parse_number(span_of(text), &bytes))
        die_usage("--max-spills needs a number of bytes, not '%s'", text);
    return bytes;
}

uint64_t parse_duration(const char *text)
{
    uint64_t ns = 0;
    if (!parse_time(span_trim(span_of(text[0] == '.' ? tool_printf("0%s", text) : text)), &ns))
        die_usage("'%s' is not a time such as 250ms, 90s, 15m, 12h or 30d", text);
    return ns;
}

const char *parse_application(const char *text)
{
    if (!*text)
        die_usage("--application needs a name");
    return text;
}
