#include "request.h"

#include "build/source.h"
#include "constants.h"
#include "driver/module.h"
#include "key/lexer.h"
#include "key/spirv.h"

static size_t count_spaces(const char *text)
{
    return strspn(text, " \t\n\v\f\r");
}

/* No quoting works on every driver, so white space goes in as a comment or, inside a literal,
 * as an octal escape. To the compiler they mean the same. */
static void write_value(struct buf *text, const char *value)
{
    for (const char *at = value, *end = strchr(value, '\0'); at < end;) {
        const char *literal_end = *at == '"' || *at == '\'' ? lex_literal_end(at, end) : NULL;
        const size_t spaces = count_spaces(at);
        if (literal_end) {
            for (; at < literal_end; at++)
                buf_printf(text, is_space(*at) ? "\\%03o" : "%c", *at);
        } else if (spaces == 0) {
            buf_add_char(text, *at++);
        } else if (at[-1] != '/') {
            buf_add_text(text, "/**/");
        } else if (at[spaces] == '*' || at[spaces] == '/') {
            /* After a slash no comment can stand, and here the two must not touch. */
            die_usage("no driver can be given the macro value '%s': use parentheses after the '/'",
                      value + 1);
        }
        at += spaces;
    }
}

static void write_macro(struct buf *text, char letter, const char *definition)
{
    const char *value = strchrnul(definition, '=');
    if (!is_letter(definition[0]) && definition[0] != '_')
        die_usage("-%c needs a macro's name, not '%s'", letter, definition);
    buf_printf(text, "-%c", letter);
    for (const char *at = definition; at < value; at++) {
        if (!is_space(*at))
            buf_add_char(text, *at);
        else if (!memchr(definition, '(', (size_t)(at - definition)) &&
                 at + count_spaces(at) < value)
            die_usage("-%c needs a macro's name, not '%s'", letter, definition);
    }
    write_value(text, value);
}

bool request_take(struct request *request, int option, char **argv)
{
    struct buf text = {0};
    switch (option) {
    case 'd':
        TOOL_PUSH(&request->devices, optarg);
        return true;
    case OPTION_SPEC:
        check_constant_option(optarg);
        TOOL_PUSH(&request->constants, optarg);
        return true;
    case 'I':
        if (!*optarg)
            die_usage("-I needs a folder");
        options_write_folder(&text, optarg);
        break;
    case 'D':
    case 'U':
        write_macro(&text, (char)option, optarg);
        break;
    case 'c':
    case 'W':
        if (optarg == argv[optind - 1])
            die_usage("unknown option '-%c'", option);
        if ((option == 'c' && !span_starts(span_of(optarg), "l-")) ||
            span_has_any(span_of(optarg), " \t\n"))
            die_usage("unknown option '%s'", argv[optind - 1]);
        buf_printf(&text, "-%c%s", option, optarg);
        break;
    case 'w':
    case 'g':
        buf_printf(&text, "-%c", option);
        break;
    case OPTION_OPTIONS:
        buf_add_text(&text, optarg);
        break;
    default:
        return false;
    }
    const char *added = tool_keep(&text).data;
    request->options = request->options ? tool_printf("%s %s", request->options, added) : added;
    return true;
}

bool read_recipe(struct recipe *recipe, struct buf *source, const char *path,
                 const struct request *request, struct error *error)
{
    if (!source_read(path, false, source, error))
        return false;
    *recipe = (struct recipe){buf_span(source), path, request->options, DOOR_TOOL,
                              .stage = request->link ? STAGE_COMPILE : STAGE_BUILD};
    if (spirv_is_module(recipe->source))
        return parse_constants(&request->constants, recipe->source, path, &recipe->constants,
                               error);
    return request->constants.count == 0 || request->link ||
           fail(error, FAULT_INVALID, "%s is not SPIR-V, which --spec is for", path);
}

/* Without -d, a module is for those devices that take one, if any does. */
static device_choice devices_for(const struct recipe *recipe, const struct request *request,
                                 const device_choice *devices)
{
    device_choice able = {0};
    bool has_module = spirv_is_module(recipe->source);
    for (size_t i = 0; i < recipe->unit_count; i++)
        has_module |= spirv_is_module(recipe->units[i].source);
    VEC_EACH(device, devices)
        if (has_module && request->devices.count == 0 && device_takes_spirv((*device)->id))
            TOOL_PUSH(&able, *device);
    return able.count ? able : *devices;
}

static void plan_recipe(struct planned_file *file, const struct recipe *recipe,
                        const struct request *request, const device_choice *chosen,
                        struct header_table *headers)
{
    const device_choice able = devices_for(recipe, request, chosen);
    const device_choice *devices = &able;
    for (size_t first = 0; first < devices->count;) {
        const struct device_list list = devices_of_platform(devices, first);
        struct build *build = tool_alloc(sizeof *build);
        const cl_int status = build_plan(build, tool_cache(), recipe, list, headers);
        if (status != CL_SUCCESS)
            die(EXIT_ENVIRONMENT, "device %s cannot be examined: %s", devices->at[first]->label,
                opencl_error_name(status));
        if (file->builds.count)
            build->time_ns = file->builds.at[0]->time_ns;
        TOOL_PUSH(&file->builds, build);
        first += list.count;
    }
}

bool plan_file(struct planned_file *file, const char *path, const struct request *request,
               const device_choice *devices, struct header_table *headers, struct error *error)
{
    struct recipe recipe;
    *file = (struct planned_file){.path = path};
    if (!read_recipe(&recipe, &file->source, path, request, error))
        return false;
    plan_recipe(file, &recipe, request, devices, headers);
    return true;
}

bool plan_link(struct planned_file *file, char *const *paths, size_t count,
               const struct request *request, const device_choice *devices,
               struct header_table *headers, struct error *error)
{
    struct recipe *units = tool_alloc(count * sizeof *units);
    *file = (struct planned_file){.path = paths[0]};
    for (size_t i = 0; i < count; i++) {
        if (!read_recipe(&units[i], &file->source, paths[i], request, error))
            return false;
        units[i].source = tool_keep(&file->source);
    }
    plan_recipe(file,
                &(struct recipe){span_of(""), NULL, request->link_options, DOOR_TOOL,
                                 .stage = STAGE_LINK, .units = units, .unit_count = count},
                request, devices, headers);
    file->path = build_label(file->builds.at[0], &tool.arena);
    return true;
}

struct planned_file *plan_one_file(const char *path, const struct request *request,
                                   const device_choice *devices)
{
    struct planned_file *file = tool_alloc(sizeof *file);
    struct error error;
    if (!plan_file(file, path, request, devices, NULL, &error))
        die(EXIT_FAILED, "%s", error.text);
    return file;
}

void planned_file_free(struct planned_file *file)
{
    VEC_EACH(build, &file->builds)
        build_free(*build);
    buf_free(&file->source);
}
