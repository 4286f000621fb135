#include <stdlib.h>

#include "cli/json.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "machine/loader.h"
#include "opencl/variables.h"

static const char help[] =
    "usage: clcc env [--shell sh|fish|systemd]\n"
    "\n"
    "Prints the lines that switch clcc on for every program that a shell, a login or a service\n"
    "starts, as 'clcc run' does for one command. Other layers and drivers are kept, and using the\n"
    "lines twice changes nothing. With --cache-dir, they also choose that cache.\n"
    "\n"
    "  --shell NAME    sh (the default; also bash and zsh), fish, or systemd for an "
    "EnvironmentFile\n"
    "\n"
    "Example: clcc env >>~/.profile\n";

/* Puts the text between two quotes, with a backslash before each of the special characters. */
static const char *quoted(const char *text, char quote, const char *special)
{
    struct buf out = {0};
    buf_add_char(&out, quote);
    for (; *text; text++) {
        if (strchr(special, *text))
            buf_add_char(&out, '\\');
        buf_add_char(&out, *text);
    }
    buf_add_char(&out, quote);
    return tool_keep(&out).data;
}

/* ---- Shells. They extend a list as it is when they read the lines, so those can be saved. ---- */

static const char *sh_word(const char *text)
{
    struct buf out = {0};
    buf_add_text(&out, text);
    buf_replace(&out, "'", "'\\''");
    return tool_printf("'%s'", tool_keep(&out).data);
}

static void sh_set(const char *name, const char *value)
{
    printf("export %s=%s;\n", name, sh_word(value));
}

static void sh_set_default(const char *name, const char *value)
{
    printf("[ -n \"${%s+set}\" ] || ", name);
    sh_set(name, value);
}

static void sh_extend(const struct layer_list *list, const char *layer)
{
    const char *name = list->variable;
    printf("case \":${%s-}:\" in *[:/]" LAYER_NAME ":*) ;; *) %s=\"${%s:+${%s%%:}:}\"%s ;; esac;\n",
           name, name, name, name, sh_word(layer));
    printf("export %s %s=\"$%s\";\n", name, list->copy, name);
}

static void fish_set(const char *name, const char *value)
{
    printf("set -gx %s %s;\n", name, quoted(value, '\'', "'\\"));
}

static void fish_set_default(const char *name, const char *value)
{
    printf("set -q %s; or ", name);
    fish_set(name, value);
}

static void fish_extend(const struct layer_list *list, const char *layer)
{
    const char *name = list->variable;
    printf("string match -qr -- '[:/]" LAYER_NAME ":' \":$%s:\"; ", name);
    printf("or set -g %s (string replace -r -- '([^:])$' '$1:' \"$%s\")%s;\n", name, name,
           quoted(layer, '\'', "'\\"));
    printf("set -gx %s \"$%s\"; set -gx %s \"$%s\";\n", name, name, list->copy, name);
}

/* ---- Files. They hold plain values, which follow from this program's own environment. ---- */

static json_t *json_variables;

static void json_set(const char *name, const char *value)
{
    put_text(json_variables, name, value);
}

static void systemd_set(const char *name, const char *value)
{
    const struct span text = span_of(value);
    if (harmless_prefix(text, ESCAPE_LINE) < text.size)
        die(EXIT_ENVIRONMENT, "an EnvironmentFile cannot hold %s, which is not plain text", value);
    printf("%s=%s\n", name,
           span_has_any(text, " \"'\\$`#;") ? quoted(value, '"', "\"\\$`") : value);
}

struct dialect {
    const char *name;
    void (*set)(const char *name, const char *value);
    /* A file has neither of these. */
    void (*set_default)(const char *name, const char *value);
    void (*extend)(const struct layer_list *list, const char *layer);
};

static const struct dialect dialects[] = {
    {"sh", sh_set, sh_set_default, sh_extend},
    {"fish", fish_set, fish_set_default, fish_extend},
    {"systemd", systemd_set, NULL, NULL},
};

static void print_lines(const struct dialect *dialect)
{
    const char *layer = need_layer();
    for (const struct layer_list *list = layer_lists; list < layer_lists + LAYER_LIST_COUNT;
         list++) {
        if (dialect->extend) {
            dialect->extend(list, layer);
        } else {
            dialect->set(list->variable, list_with_layer(list->variable, layer));
            dialect->set(list->copy, list_with_layer(list->variable, layer));
        }
    }
    const char *chosen = getenv(OTHER_CACHE_VARIABLE);
    if (turns_other_cache_off() && dialect->set_default)
        dialect->set_default(OTHER_CACHE_VARIABLE, "1");
    else if (turns_other_cache_off())
        dialect->set(OTHER_CACHE_VARIABLE, chosen ? chosen : "1");
    if (tool.cache_dir)
        dialect->set(setting_variable(SETTING_DIR), tool_cache()->settings.value[SETTING_DIR].text);
}

static const struct dialect *dialect_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (strcmp(dialects[i].name, name) == 0)
            return &dialects[i];
    die_usage("unknown shell '%s': it must be sh, fish or systemd", name);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {{"shell", required_argument, NULL, OPTION_OWN},
                                          COMMON_OPTIONS};
    const struct dialect *dialect = &dialects[0];
    while (next_option(argc, argv, "", names) != -1)
        dialect = dialect_named(optarg);
    expect_operands(argc, argv, 0, 0, "");

    if (!loader_lacking() && loader_way_in(loader_path()) == WAY_NONE)
        complain("warning: nothing will be cached: %s does not support layers; " OLD_LOADER_CURE,
                 loader_path());
    if (tool.json) {
        json_t *document = json_object();
        json_variables = put_object(document, "variables");
        print_lines(&(struct dialect){.set = json_set});
        print_json(document);
    } else {
        print_lines(dialect);
    }
    return EXIT_DONE;
}

const struct command command_env = {
    "env", "print the lines that switch clcc on for a shell or a service", help, run};
