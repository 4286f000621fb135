#include "cli/json.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"

static const char help[] =
    "usage: clcc config [NAME]\n"
    "\n"
    "Shows the settings in force and where each comes from, in the form of clcc.conf; with NAME,\n"
    "that value alone. A setting NAME is also the variable CLCC_NAME, which wins over the files.\n"
    "Credentials are not shown. The status is 1 if a setting is unknown or has a bad value.\n"
    "\n"
    "Example: clcc config dir\n";

static const char *size_text(uint64_t bytes)
{
    const char *unit = " KMGT";
    for (; bytes && bytes % 1024 == 0 && unit[1]; unit++)
        bytes /= 1024;
    return tool_printf("%llu%.*s", (unsigned long long)bytes, *unit != ' ', unit);
}

static bool is_text(enum setting setting)
{
    const enum setting_type type = setting_type(setting);
    return type == SETTING_TEXT || type == SETTING_SECRET || type == SETTING_CHOICE;
}

static const char *value_text(enum setting setting, const struct setting_value *value)
{
    if (is_text(setting))
        return setting_shown(&tool_cache()->settings, &tool.arena, setting);
    if (setting_type(setting) == SETTING_TIME)
        return tool_printf("%.9gs", (double)value->number / 1e9);
    return size_text(value->number);
}

static json_t *setting_json(enum setting setting, const struct setting_value *value)
{
    json_t *object = json_object();
    if (is_text(setting))
        put_text(object, "value", value_text(setting, value));
    else if (setting_type(setting) == SETTING_TIME)
        put_seconds(object, "value", value->number);
    else if (setting_type(setting) == SETTING_SIZE)
        put_number(object, "value", value->number);
    else
        put(object, "value", json_boolean(value->number));
    put_text(object, "origin", value->origin);
    put_text(object, "variable", setting_variable(setting));
    return object;
}

static void print_all_json(const struct settings *settings)
{
    json_t *document = json_object();
    json_t *values = put_object(document, "settings");
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        put(values, setting_name(setting), setting_json(setting, &settings->value[setting]));
    json_t *files = put_array(document, "files");
    VEC_EACH(file, &settings->files)
        append(files, json_span(span_of(*file)));
    json_t *problems = put_array(document, "problems");
    VEC_EACH(problem, &settings->problems)
        append(problems, json_span(span_of(*problem)));
    print_json(document);
}

static void print_all(const struct settings *settings)
{
    VEC_EACH(file, &settings->files)
        printf("# looked for %s\n", escaped(*file));
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const struct setting_value *value = &settings->value[setting];
        printf("%-15s = %-30s # %s\n", setting_name(setting), escaped(value_text(setting, value)),
               escaped(value->origin));
    }
}

static enum exit_status run(int argc, char **argv)
{
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 0, 1, "");
    const char *name = argv[optind];
    const enum setting setting = setting_find(span_of(name));
    if (name && setting == SETTING_COUNT)
        die_usage("unknown setting '%s'", name);

    const struct settings *settings = &tool_cache()->settings;
    if (name && tool.json)
        print_json(setting_json(setting, &settings->value[setting]));
    else if (name)
        puts(escaped(value_text(setting, &settings->value[setting])));
    else if (tool.json)
        print_all_json(settings);
    else
        print_all(settings);
    return settings->problems.count && !name ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_config = {"config", "show the settings", help, run};
