#include "inspect/by_clang.h"

#include <inttypes.h>

#include "backend/clang.h"
#include "base/record.h"
#include "base/words.h"
#include "build/batch.h"
#include "cli/scratch.h"
#include "key/lexer.h"
#include "store/kernels.h"
#include "target/device_macros.h"

/* ---- clang ---- */

const struct device *clang_device(void)
{
    static const struct device *device;
    struct buf record = {0};
    if (device)
        return device;
    record_add_text(&record, "architecture", CLANG_PLATFORM);
    record_add_text(&record, "platform", CLANG_PLATFORM);
    record_add_text(&record, "device-version", "OpenCL 3.0");
    record_add_number(&record, "images", 1);
    device = device_stand_in(tool_keep(&record), "", NULL);
    return device;
}

bool clang_is_installed(void)
{
    return clang_find() != NULL;
}

/* Otherwise it only preprocesses for another compiler. */
static bool clang_is_compiler(const struct target *target)
{
    return strcmp(target->platform_name, CLANG_PLATFORM) == 0;
}

static bool run(name_list command, const struct plan *plan, struct collection *collection,
                struct buf *output)
{
    struct buf log = {0};
    struct driver_options options = {0};
    if (plan->recipe.embedded.size &&
        !header_folder_create(&options.headers, &options.arena, plan->recipe.embedded))
        die(EXIT_ENVIRONMENT, "cannot write the program's headers to a temporary folder");
    clang_add_options(&command, plan, &options);
    const bool done = (!clang_is_compiler(plan->targets[0]) || clang_takes_options(plan, &log)) &&
                      subprocess_run(command, plan->recipe.source, output, &log);
    driver_options_close(&options);
    collect_log(collection, &(struct build_log){plan, plan->targets[0], tool_keep(&log),
                                                .output = span_of("")});
    return done;
}

bool clang_check(const struct plan *plan, struct collection *collection)
{
    name_list command = clang_command(clang_find(), plan);
    TOOL_PUSH(&command, "-fsyntax-only");
    struct buf output = {0};
    const bool is_sound = plan->is_module || run(command, plan, collection, &output);
    buf_free(&output);
    return is_sound;
}

/* `macros` has the -U and -D options that make clang's macros those of the device. */
static bool clang_preprocess(const struct plan *plan, name_list macros,
                             struct collection *collection, struct buf *text)
{
    name_list command = clang_command(clang_find(), plan);
    struct buf name = {0};
    /* The compiler's own header would bury the program. */
    subprocess_add(&command, NAME_LIST("-E", "-cl-no-stdinc", "-Wno-builtin-macro-redefined"));
    VEC_EACH(macro, &macros)
        TOOL_PUSH(&command, *macro);
    const bool done = run(command, plan, collection, text);
    buf_add_text(&name, plan->recipe.file ? plan->recipe.file : "<source>");
    buf_replace(&name, "\\", "\\\\");
    buf_replace(&name, "\"", "\\\"");
    buf_replace(&name, "\n", "\\n");
    buf_replace(text, "\"<stdin>\"", tool_printf("\"%s\"", tool_keep(&name).data));
    return done;
}

/* ---- A device's own macros ---- */

#define KERNEL_OPENING "kernel void "

enum {
    VALUE_BITS = 32
};

/* Both are lists of words. */
struct questions {
    struct buf names;  /* whether these are defined */
    struct buf valued; /* and what those among them stand for, which must be integers */
};

static void ask(struct questions *questions, struct span name, bool for_value)
{
    if (span_matches(name, NAME_LIST("defined", "true", "false", "__has_*", "__is_*", "__LINE__",
                                     "__COUNTER__", "__FILE__")))
        return;
    words_add(&questions->names, name);
    if (for_value)
        words_add(&questions->valued, name);
}

static void read_line(struct questions *questions, const token_list *line)
{
    const struct token *at = line->at;
    const struct span word = line->count > 2 && token_is(at, "#") ? at[1].text : span_of("");
    const bool is_expression = span_matches(word, NAME_LIST("if", "elif"));
    const bool is_test = span_matches(word, NAME_LIST("ifdef", "ifndef", "elifdef", "elifndef"));
    for (size_t i = 0; i < line->count; i++) {
        if (at[i].kind != TOKEN_NAME || (i == 1 && word.size))
            continue;
        const bool is_tested =
            is_test || (i > 0 && token_is(&at[i - 1], "defined")) ||
            (i > 1 && token_is(&at[i - 1], "(") && token_is(&at[i - 2], "defined"));
        const bool is_called = i + 1 < line->count && token_is(&at[i + 1], "(");
        const bool is_version = span_matches(at[i].text, NAME_LIST("__OPENCL_*", "CL_VERSION_*"));
        if (is_tested)
            ask(questions, at[i].text, false);
        else if (is_version || (is_expression && !is_called) ||
                 (span_is(word, "define") && i > 2 && is_device_macro(at[i].text)))
            ask(questions, at[i].text, true);
    }
}

static void read_text(struct questions *questions, struct span text)
{
    struct arena arena = {0};
    text = splice_lines(text, &arena);
    while (text.size) {
        token_list line = {0};
        const size_t size = tokens_read(&line, &arena, text);
        read_line(questions, &line);
        text = span_after(
            text, size < text.size && (size == 0 || text.data[size] == '\n') ? size + 1 : size);
    }
    need_memory(!arena.failed);
    arena_free(&arena);
}

static struct span write_program(const struct questions *questions)
{
    struct buf text = {0};
    struct span names = buf_span(&questions->names);
    buf_add_text(&text, "kernel void answered(void) {}\n");
    for (struct span name; span_split(&names, ' ', &name);) {
        buf_printf(&text, "#ifdef %.*s\nkernel void has_%.*s(void) {}\n", SPAN_ARG(name),
                   SPAN_ARG(name));
        for (unsigned bit = 0; bit < VALUE_BITS && words_hold(buf_span(&questions->valued), name);
             bit++)
            buf_printf(&text, "#if (%.*s + 0) >> %u & 1\nkernel void bit%u_%.*s(void) {}\n#endif\n",
                       SPAN_ARG(name), bit, bit, SPAN_ARG(name));
        buf_add_text(&text, "#endif\n");
    }
    return tool_keep(&text);
}

static void take_kernels(const struct planned_file *file, const struct error *error, void *kernels)
{
    if (!error)
        buf_set(kernels, buf_span(&file->builds.at[0]->results.at[0]->product.kernels));
}

static struct span compile(struct span program, const struct plan *plan,
                           const struct device *device)
{
    struct request request = {0};
    struct buf flags = {0};
    struct buf kernels = {0};
    VEC_EACH(item, &plan->options.items)
        if (item->kind == OPTION_FLAG && !item->from_driver && !span_starts(item->typed, "-W"))
            buf_printf(&flags, "%s%.*s", flags.size ? " " : "", SPAN_ARG(item->typed));
    request.options = tool_keep(&flags).data;
    const char *path = tool_printf("%s/macros.cl", scratch_folder());
    struct error error;
    if (!file_publish(path, program, PUBLISH_REPLACE, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    const device_choice devices = {&device, 1, 1};
    batch_run(
        &(struct batch_options){{&(struct batch_part){&request, &devices, &path, .count = 1}, 1, 1},
                                &devices,
                                "",
                                .jobs = 1,
                                .timeout_ns = tool.timeout_ns,
                                .finished = take_kernels,
                                .data = &kernels});
    return tool_keep(&kernels);
}

/* The same by clang, whose preprocessor is enough. The macros of its own header count too. */
static struct span ask_clang(struct span program, const struct plan *plan)
{
    name_list command = clang_command(clang_find(), plan);
    struct buf text = {0};
    struct buf kernels = {0};
    subprocess_add(&command, NAME_LIST("-E", "-w"));
    VEC_EACH(item, &plan->options.items)
        if (item->kind == OPTION_FLAG &&
            span_matches(item->typed, NAME_LIST("-cl-std=*", "-cl-fast-relaxed-math")))
            TOOL_PUSH(&command, arena_copy(&tool.arena, item->typed));
    subprocess_run(command, program, &text, &text);
    struct span lines = tool_keep(&text);
    for (struct span line; span_split(&lines, '\n', &line);) {
        if (!span_starts(line, KERNEL_OPENING))
            continue;
        record_add(&text, "name", span_until(line.data + strlen(KERNEL_OPENING), '('));
        record_add_buf(&kernels, "kernel", &text);
    }
    buf_free(&text);
    return tool_keep(&kernels);
}

static const char *value_of(struct span name, struct span kernels)
{
    uint32_t value = 0;
    for (unsigned bit = 0; bit < VALUE_BITS; bit++)
        value |=
            (uint32_t)(kernels_find(kernels, tool_printf("bit%u_%.*s", bit, SPAN_ARG(name))).size >
                       0)
            << bit;
    return tool_printf("%" PRId32, (int32_t)value);
}

/* Gives the -U and -D options for those macros that can steer the source's conditions. */
static name_list own_macros(const struct plan *plan, const struct device *device)
{
    struct questions questions = {0};
    name_list macros = {0};
    VEC_EACH(node, &plan->scan.nodes)
        if ((*node)->use == USE_SOURCE)
            read_text(&questions, (*node)->header->text);
    const struct span program = write_program(&questions);
    const struct span kernels = !questions.names.size ? span_of("")
                                : clang_is_compiler(plan->targets[0])
                                    ? ask_clang(program, plan)
                                    : compile(program, plan, device);
    struct span names = tool_keep(&questions.names);
    const struct span valued = tool_keep(&questions.valued);
    if (names.size && kernels_find(kernels, "answered").size == 0) {
        complain("warning: %s did not tell its macros, so only those of its extensions are defined",
                 device->name);
        return macros;
    }
    for (struct span name; span_split(&names, ' ', &name);) {
        TOOL_PUSH(&macros, tool_printf("-U%.*s", SPAN_ARG(name)));
        /* A macro that stands for itself is left for the compiler to expand. */
        if (kernels_find(kernels, tool_printf("has_%.*s", SPAN_ARG(name))).size)
            TOOL_PUSH(&macros,
                      tool_printf("-D%.*s=%s", SPAN_ARG(name),
                                  words_hold(valued, name) ? value_of(name, kernels)
                                                           : arena_copy(&tool.arena, name)));
    }
    return macros;
}

bool preprocess(const struct plan *plan, const struct device *device, struct collection *collection,
                struct buf *text)
{
    return clang_preprocess(plan, own_macros(plan, device), collection, text);
}
