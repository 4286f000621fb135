#include "inspect/by_clang.h"

#include "backend/spirv/clang.h"
#include "base/record.h"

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

bool clang_compiles_for(const struct device *device)
{
    return device->stands_for && strcmp(device->platform_name, CLANG_PLATFORM) == 0;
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
    const bool done = subprocess_run(command, plan->recipe.source, output, &log);
    driver_options_close(&options);
    collect_log(collection, &(struct build_log){plan, plan->targets[0], tool_keep(&log),
                                                .output = span_of("")});
    return done;
}

bool clang_check(const struct plan *plan, struct collection *collection)
{
    name_list command = clang_command(clang_find(), plan->targets[0]);
    TOOL_PUSH(&command, "-fsyntax-only");
    struct buf output = {0};
    const bool is_sound = plan->is_module || run(command, plan, collection, &output);
    buf_free(&output);
    return is_sound;
}

bool clang_preprocess(const struct plan *plan, name_list macros, struct collection *collection,
                      struct buf *text)
{
    name_list command = clang_command(clang_find(), plan->targets[0]);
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
