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

static bool run(name_list command, struct build *build, struct collection *collection,
                struct buf *output)
{
    struct result *result = build->results.at[0];
    struct driver_options options = {0};
    if (build->recipe.embedded.size &&
        !header_folder_create(&options.headers, &options.arena, build->recipe.embedded))
        die(EXIT_ENVIRONMENT, "cannot write the program's headers to a temporary folder");
    clang_add_options(&command, build, &options);
    buf_resize(&result->product.log, 0);
    const bool done = subprocess_run(command, build->recipe.source, output, &result->product.log);
    driver_options_close(&options);
    collect_build(collection, build, result);
    return done;
}

bool clang_check(struct build *build, struct collection *collection)
{
    name_list command = clang_command(clang_find(), build->results.at[0]->target);
    TOOL_PUSH(&command, "-fsyntax-only");
    return build->is_module ||
           run(command, build, collection, &build->results.at[0]->product.output);
}

bool clang_preprocess(struct build *build, name_list macros, struct collection *collection,
                      struct buf *text)
{
    name_list command = clang_command(clang_find(), build->results.at[0]->target);
    struct buf name = {0};
    /* The compiler's own header would bury the program. */
    subprocess_add(&command, NAME_LIST("-E", "-cl-no-stdinc", "-Wno-builtin-macro-redefined"));
    VEC_EACH(macro, &macros)
        TOOL_PUSH(&command, *macro);
    const bool done = run(command, build, collection, text);
    buf_add_text(&name, build->recipe.file ? build->recipe.file : "<source>");
    buf_replace(&name, "\\", "\\\\");
    buf_replace(&name, "\"", "\\\"");
    buf_replace(&name, "\n", "\\n");
    buf_replace(text, "\"<stdin>\"", tool_printf("\"%s\"", tool_keep(&name).data));
    return done;
}
