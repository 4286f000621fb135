#include "build/request.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/record.h"
#include "cli/output_files.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "key/recipe.h"
#include "key/spirv.h"
#include "opencl/program.h"
#include "os/clock.h"

/* ---- --spec ----
 *
 * Parses the option --spec ID=VALUE, which sets a specialization constant of a SPIR-V module. Each
 * value is converted from text to bytes according to the type that the module gives its id. */

static bool split_option(const char *text, uint32_t *id, const char **value)
{
    const char *equals = strchr(text, '=');
    uint64_t number = 0;
    if (!equals || !equals[1] || !parse_number(span_trim(span_between(text, equals)), &number) ||
        number > UINT32_MAX)
        return false;
    *id = (uint32_t)number;
    *value = arena_copy(&tool.arena, span_trim(span_of(equals + 1)));
    return true;
}

/* Exits with a usage error unless the text has the form ID=VALUE. */
static void check_constant_option(const char *text)
{
    uint32_t id = 0;
    const char *value = NULL;
    if (!split_option(text, &id, &value))
        die_usage("--spec needs ID=VALUE, as in 1=64, not '%s'", text);
}

/* SPIR-V for OpenCL does not say whether an integer is signed. A value is therefore accepted if it
 * fits either the signed or the unsigned range. */
static bool parse_integer(const char *text, size_t size, uint64_t *bits)
{
    char *end = NULL;
    const bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    const uint64_t most = UINT64_MAX >> (64 - 8 * size);
    errno = 0;
    const uint64_t amount =
        strtoull(digits, &end, digits[0] == '0' && to_lower(digits[1]) == 'x' ? 16 : 10);
    *bits = negative ? 0 - amount : amount;
    return is_digit(digits[0]) && !*end && errno == 0 && amount <= (negative ? most / 2 + 1 : most);
}

static bool parse_value(const char *text, struct constant constant, struct buf *bytes)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } value = {0};
    uint64_t bits = 0;
    bool valid = false;
    if (constant.type == CONSTANT_BOOL) {
        value.u8 = span_matches(span_of(text), NAME_LIST("1", "true"));
        valid = value.u8 || span_matches(span_of(text), NAME_LIST("0", "false"));
    } else if (constant.type == CONSTANT_FLOAT && constant.size >= sizeof(float)) {
        char *end = NULL;
        errno = 0;
        if (constant.size == sizeof(float))
            value.f32 = strtof(text, &end);
        else
            value.f64 = strtod(text, &end);
        valid = end != text && (!*end || strcmp(end, "f") == 0) && errno == 0;
    } else if (constant.type == CONSTANT_INTEGER || span_starts(span_of(text), "0x")) {
        valid = parse_integer(text, constant.size, &bits);
        if (constant.size == 1)
            value.u8 = (uint8_t)bits;
        else if (constant.size == 2)
            value.u16 = (uint16_t)bits;
        else if (constant.size == 4)
            value.u32 = (uint32_t)bits;
        else
            value.u64 = bits;
    }
    buf_set(bytes, (struct span){(const char *)&value, constant.size});
    return valid;
}

static const char *type_name(struct constant constant)
{
    if (constant.type == CONSTANT_BOOL)
        return "true or false";
    if (constant.type == CONSTANT_FLOAT && constant.size < sizeof(float))
        return "the bits of a half, as 0x3c00";
    return tool_printf("%s of %zu bits",
                       constant.type == CONSTANT_FLOAT ? "a floating-point number" : "an integer",
                       8 * constant.size);
}

/* Sets `constants` from the options, in the form that key/spirv.h describes. Returns false if the
 * module lacks an id, or a value does not fit its type. `name` is the module's name in the
 * message. */
static bool parse_constants(const text_list *options, struct span module, const char *name,
                            struct span *constants, struct error *error)
{
    struct buf record = {0};
    struct buf bytes = {0};
    bool done = true;
    for (size_t i = 0; done && i < options->count; i++) {
        uint32_t id = 0;
        const char *value = "";
        struct constant constant;
        split_option(options->at[i], &id, &value);
        done = spirv_find_constant(module, id, name, &constant, error) &&
               (parse_value(value, constant, &bytes) ||
                fail(error, FAULT_INVALID, "specialization constant %u of %s is %s, not '%s'", id,
                     name, type_name(constant), value));
        constants_set(&record, id, buf_span(&bytes));
    }
    record.failed |= bytes.failed;
    buf_free(&bytes);
    *constants = tool_keep(&record);
    return done;
}

/* ---- The request ---- */

static size_t count_spaces(const char *text)
{
    return strspn(text, " \t\n\v\f\r");
}

/* No way of quoting works on every driver. So white space is written as a comment or, inside a
 * literal, as an octal escape. Both mean the same to the compiler. */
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
            /* A comment cannot follow a slash, but the slash must be kept apart from what
             * follows. */
            die_usage("no driver can be given the macro value '%s': use parentheses after the '/'",
                      value + 1);
        }
        at += spaces;
    }
}

static void write_macro(struct buf *text, char letter, const char *definition)
{
    const char *value = span_end(span_until(definition, '='));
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

void request_add_options(struct request *request, const char *options)
{
    request->options = request->options ? tool_printf("%s %s", request->options, options) : options;
}

static void add_options(struct request *request, struct buf *text)
{
    request_add_options(request, tool_keep(text).data);
}

bool request_has_options(const struct request *request)
{
    return request->options || request->constants.count || request->forced_headers.count ||
           request->link || request->link_options;
}

/* Adds a -D. It exits if no driver could be given that definition. */
static void request_define(struct request *request, const char *definition)
{
    struct buf text = {0};
    write_macro(&text, 'D', definition);
    add_options(request, &text);
}

static void take_forced_header(struct request *request, char **argv)
{
    const char *name = argv[optind - 1] + strlen("-include");
    if (!*name && !argv[optind])
        die_usage("-include needs a value");
    name = *name ? name : argv[optind++];
    if (!*name || span_has_any(span_of(name), "\"\n\r"))
        die_usage("-include cannot name the header '%s'", name);
    TOOL_PUSH(&request->forced_headers, name);
}

/* Most drivers refuse -O, -include and clang's options for the machine, so those are given to them
 * in other ways. */
static void take_long_flag(struct request *request, int letter, char **argv)
{
    const char *word = tool_printf("-%c%s", letter, optarg ? optarg : "");
    const struct span flag = span_of(word);
    struct buf text = {0};
    if (span_starts(flag, "-include")) {
        take_forced_header(request, argv);
        return;
    }
    if (span_matches(flag, NAME_LIST("-O", "-O1", "-O2", "-O3", "-Os")))
        return;
    if (!optarg || span_has_any(flag, " \t\n") ||
        !span_matches(flag, NAME_LIST("-cl-*", "-W*", "-O0", "-f*", "-m*", "-nv-*", "-pedantic*",
                                      "-profiling", "-ze-*")))
        die_usage("unknown option '%s'", argv[optind - 1]);
    if (span_matches(flag, NAME_LIST("-mwavefrontsize64", "-mno-wavefrontsize64", "-mcumode",
                                     "-mno-cumode", "-munsafe-fp-atomics")))
        buf_add_text(&text, "-Wf,");
    buf_add_text(&text, span_is(flag, "-O0") ? "-cl-opt-disable" : word);
    add_options(request, &text);
}

bool request_take(struct request *request, int option, char **argv)
{
    struct buf text = {0};
    switch (option) {
    case 'd':
        TOOL_PUSH(&request->devices, optarg);
        return true;
    case OPTION_TARGET:
        targets_take(&request->targets, optarg);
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
    case 'O':
    case 'f':
    case 'i':
    case 'm':
    case 'n':
    case 'p':
    case 'z':
        take_long_flag(request, option, argv);
        return true;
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
    add_options(request, &text);
    return true;
}

device_choice request_devices(const struct request *request)
{
    possible_targets targets = request->targets;
    device_choice devices = {0};
    if (request->devices.count || targets.count == 0)
        devices = choose_devices(&request->devices);
    targets_choose(&targets, &devices);
    return devices;
}

const text_list *request_device_names(const struct request *request)
{
    text_list *names = tool_alloc(sizeof *names);
    VEC_EACH(name, &request->devices)
        TOOL_PUSH(names, *name);
    VEC_EACH(target, &request->targets)
        TOOL_PUSH(names, target->member.architecture->name);
    return names;
}

/* Standard input can be read only once, and a matrix or a link needs it again. */
static bool read_source(const char *path, struct buf *source, struct error *error)
{
    static struct span input;
    input_note(strcmp(path, STANDARD_INPUT_NAME) == 0 ? FILE_STANDARD_INPUT : path);
    if (strcmp(path, STANDARD_INPUT_NAME) != 0)
        return source_read(path, false, source, error);
    if (!input.data && !source_read(FILE_STANDARD_INPUT, false, source, error))
        return false;
    input = input.data ? input : tool_keep(source);
    buf_set(source, input);
    return true;
}

static void force_headers(const struct request *request, struct buf *source)
{
    const struct span text = tool_keep(source);
    VEC_EACH(name, &request->forced_headers)
        buf_printf(source, "#include \"%s\"\n", *name);
    buf_add_text(source, "#line 1\n");
    buf_add(source, text);
    need_memory(!source->failed);
}

static const char *name_of(const char *operand)
{
    return strcmp(operand, "-") == 0 ? STANDARD_INPUT_NAME : operand;
}

bool read_recipe(struct recipe *recipe, struct buf *source, const char *path,
                 const struct request *request, struct error *error)
{
    const char *options = request->options;
    path = name_of(path);
    if (!read_source(path, source, error))
        return false;
    if (request->forced_headers.count && !spirv_is_module(buf_span(source))) {
        force_headers(request, source);
        options = tool_printf("%s%s-I.", options ? options : "", options ? " " : "");
    }
    if (span_ends(span_of(path), ".clcpp") && !span_find(span_of(options), "-cl-std="))
        options = tool_printf("-cl-std=CLC++%s%s", options ? " " : "", options ? options : "");
    *recipe = (struct recipe){buf_span(source), path, options, DOOR_TOOL,
                              .stage = request->link ? STAGE_COMPILE : STAGE_BUILD};
    if (spirv_is_module(recipe->source))
        return parse_constants(&request->constants, recipe->source, path, &recipe->constants,
                               error);
    return request->constants.count == 0 || request->link ||
           fail(error, FAULT_INVALID, "%s is not SPIR-V, which --spec is for", path);
}

/* Without -d, a SPIR-V module is built for the devices that accept SPIR-V, if there are any. */
static device_choice devices_for(const struct recipe *recipe, const struct request *request,
                                 const device_choice *devices)
{
    device_choice able = {0};
    bool has_module = spirv_is_module(recipe->source);
    for (size_t i = 0; i < recipe->unit_count; i++)
        has_module |= spirv_is_module(recipe->units[i].source);
    VEC_EACH(device, devices)
        if (has_module && request->devices.count + request->targets.count == 0 &&
            device_takes_spirv((*device)->id))
            TOOL_PUSH(&able, *device);
    return able.count ? able : *devices;
}

static void plan_recipe(struct planned_file *file, const struct recipe *recipe,
                        const struct request *request, const device_choice *chosen,
                        struct header_table *headers)
{
    const device_choice able = devices_for(recipe, request, chosen);
    const device_choice *devices = &able;
    const uint64_t time_ns = clock_wall_ns();
    for (size_t first = 0; first < devices->count;) {
        const struct device_list list = devices_of_platform(devices, first);
        struct build *build = tool_alloc(sizeof *build);
        const struct target *stand_in = devices->at[first]->stands_for;
        const cl_int status =
            build_plan(build, &(struct build_request){tool_cache(), *recipe, list, stand_in,
                                                      .headers = headers, .time_ns = time_ns});
        if (status != CL_SUCCESS)
            die(EXIT_ENVIRONMENT, "device %s cannot be examined: %s", devices->at[first]->label,
                opencl_error_name(status));
        input_note_headers(&build->plan->scan);
        TOOL_PUSH(&file->builds, build);
        first += stand_in ? 1 : list.count;
    }
}

bool plan_file(struct planned_file *file, const char *path, const struct request *request,
               const device_choice *devices, struct header_table *headers, struct error *error)
{
    struct recipe recipe;
    *file = (struct planned_file){.path = name_of(path), .request = request};
    if (!read_recipe(&recipe, &file->source, path, request, error))
        return false;
    plan_recipe(file, &recipe, request, devices, headers);
    return true;
}

bool plan_link(struct planned_file *file, const char *const *paths, size_t count,
               const struct request *request, const device_choice *devices,
               struct header_table *headers, struct error *error)
{
    struct recipe *units = tool_alloc(count * sizeof *units);
    *file = (struct planned_file){.path = paths[0], .request = request};
    for (size_t i = 0; i < count; i++) {
        if (!read_recipe(&units[i], &file->source, paths[i], request, error))
            return false;
        units[i].source = tool_keep(&file->source);
    }
    plan_recipe(file,
                &(struct recipe){span_of(""), NULL, request->link_options, DOOR_TOOL,
                                 .stage = STAGE_LINK, .units = units, .unit_count = count},
                request, devices, headers);
    file->path = plan_label(file->builds.at[0]->plan, &tool.arena);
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

const char *planned_file_label(const struct planned_file *file)
{
    const char *variant = file->request->variant;
    return variant ? tool_printf("%s [%s]", file->path, variant) : file->path;
}

void planned_file_free(struct planned_file *file)
{
    VEC_EACH(build, &file->builds)
        build_free(*build);
    buf_free(&file->source);
}

/* ---- --matrix ---- */

enum {
    MAX_COMBINATIONS = 1024
};

void matrix_take(axis_list *axes, const char *axis)
{
    const struct span name = span_until(axis, '=');
    text_list values = {0};
    const bool has_values = name.size && *span_end(name);
    struct span rest = span_of(has_values ? span_end(name) + 1 : "");
    bool is_valid = rest.size && !span_ends(rest, ",");
    for (struct span piece; span_split(&rest, ',', &piece);) {
        const char *value = arena_copy(&tool.arena, span_trim(piece));
        is_valid &= *value != '\0';
        if (texts_hold(&values, value))
            die_usage("--matrix has the value '%s' twice in '%s'", value, axis);
        TOOL_PUSH(&values, value);
    }
    if (!is_valid)
        die_usage("--matrix needs a name and its values, as in TILE=8,16, not '%s'", axis);
    VEC_EACH(earlier, axes)
        if (span_is(name, earlier->name))
            die_usage("--matrix names %s twice", earlier->name);
    TOOL_PUSH(axes, (struct axis){arena_copy(&tool.arena, name), values});
}

request_list matrix_expand(const struct request *request, const axis_list *axes)
{
    request_list requests = {0};
    TOOL_PUSH(&requests, *request);
    VEC_EACH(axis, axes) {
        if (requests.count * axis->values.count > MAX_COMBINATIONS)
            die_usage("a matrix may have at most %d combinations", MAX_COMBINATIONS);
        request_list wider = {0};
        VEC_EACH(each, &requests) {
            VEC_EACH(value, &axis->values) {
                struct request next = *each;
                const char *definition = tool_printf("%s=%s", axis->name, *value);
                request_define(&next, definition);
                next.variant =
                    next.variant ? tool_printf("%s %s", next.variant, definition) : definition;
                next.variant_index = wider.count;
                TOOL_PUSH(&wider, next);
            }
        }
        requests = wider;
    }
    return requests;
}
