#include "backend/clang.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/record.h"
#include "cli/scratch.h"
#include "cli/tool.h"
#include "flow/link.h"
#include "os/tool/files.h"
#include "target/device_macros.h"
#include "vendor/registry.h"

enum {
    NEWEST_VERSION = 40
};

static const char *version_of(const char *path)
{
    name_list command = {0};
    struct buf text = {0};
    subprocess_add(&command, NAME_LIST(path, "--version"));
    subprocess_run(command, span_of(""), &text, &text);
    return tool_keep(&text).data;
}

static long major_in(const char *text)
{
    const char *found = strstr(text, "version ");
    return found ? strtol(found + strlen("version "), NULL, 10) : 0;
}

const struct clang *clang_find(void)
{
    static struct clang found;
    if (found.path)
        return &found;
    const char *plain = subprocess_find("clang");
    const char *translator = subprocess_find("llvm-spirv");
    if (plain && translator && major_in(version_of(plain)) == major_in(version_of(translator)))
        found = (struct clang){plain, .translator = translator};
    for (unsigned major = NEWEST_VERSION; !found.translator && major >= CLANG_OLDEST; major--) {
        const char *path = subprocess_find(tool_printf("clang-%u", major));
        translator = path ? subprocess_find(tool_printf("llvm-spirv-%u", major)) : NULL;
        if (path && (translator || !found.path))
            found = (struct clang){path, .translator = translator};
    }
    found.path = found.path ? found.path : plain;
    if (!found.path)
        return NULL;
    found.version = arena_copy(&tool.arena, span_until(version_of(found.path), '\n'));
    found.major = major_in(found.version);
    return &found;
}

const char *llvm_program(const char *name)
{
    const char *path = NULL;
    for (unsigned major = NEWEST_VERSION; !path && major >= CLANG_OLDEST; major--)
        path = subprocess_find(tool_printf("%s-%u", name, major));
    return path ? path : subprocess_find(name);
}

void clang_add_device(name_list *command, const struct target *target, cl_device_id device)
{
    const char *extensions = record_text(buf_span(&target->fields), "extensions");
    const char *known = "-cl-ext=-all";
    struct span names =
        span_of(tool_printf("%s %s", extensions, device_features(&tool.arena, device, target)));
    for (struct span name; span_split(&names, ' ', &name);)
        if (name.size)
            known = tool_printf("%s,+%.*s", known, SPAN_ARG(name));
    if (*extensions)
        subprocess_add(command, NAME_LIST("-Xclang", known));
    for (const char *const *name = NAME_LIST("__OPENCL_VERSION__", "__IMAGE_SUPPORT__"); *name;
         name++) {
        const char *value = device_macro(&tool.arena, device, target, span_of(*name));
        if (*value)
            TOOL_PUSH(command, tool_printf("-D%s=%s", *name, value));
    }
}

/* Some extensions and features are known only to clang's header, which defines them all if it sees
 * the macros of SPIR-V. */
static void define_exactly(name_list *command, const struct plan *plan)
{
    const struct span record = buf_span(&plan->targets[0]->fields);
    const bool has_features = strcmp(standard_of(plan), "CL3.0") == 0;
    struct span names = span_of(tool_printf("%s %s", record_text(record, "extensions"),
                                            has_features ? record_text(record, "features") : ""));
    subprocess_add(command, NAME_LIST("-U__SPIRV__", "-U__SPIRV64__", "-U__SPIRV", "-U__SPIRV64",
                                      "-U__IMAGE_SUPPORT__"));
    for (struct span name; span_split(&names, ' ', &name);)
        TOOL_PUSH(command, tool_printf("-D%.*s=1", SPAN_ARG(name)));
}

name_list clang_command(const struct clang *clang, const struct plan *plan)
{
    const struct target *target = plan->targets[0];
    name_list command = {0};
    subprocess_add(&command, NAME_LIST(clang->path, "--target=spirv64", "-x", "cl", "-"));
    if (record_number(buf_span(&target->fields), CLANG_ADDS_NOTHING))
        define_exactly(&command, plan);
    clang_add_device(&command, target, NULL);
    return command;
}

static bool clang_knows(struct span flag)
{
    return span_matches(flag,
                        NAME_LIST("-cl-std=*", "-cl-opt-disable", "-cl-mad-enable",
                                  "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
                                  "-cl-finite-math-only", "-cl-fast-relaxed-math",
                                  "-cl-denorms-are-zero", "-cl-single-precision-constant",
                                  "-cl-kernel-arg-info", "-cl-fp32-correctly-rounded-divide-sqrt",
                                  "-cl-uniform-work-group-size", "-w", "-pedantic*",
                                  "-ffp-contract=*")) ||
           (span_starts(flag, "-W") && !span_has_any(flag, ","));
}

/* Those of the specification that clang does without, and those of any vendor. */
static bool is_for_others(struct span flag)
{
    bool is_known =
        span_matches(flag, NAME_LIST("-g", "-O*", "-cl-strict-aliasing", "-cl-no-subgroup-ifp",
                                     "-create-library", "-enable-link-options", "-cl-nv-*", "-nv-*",
                                     "-cl-intel-*", "-cl-arm-*"));
    for (size_t i = 0; vendor_at(i); i++)
        is_known |= span_matches(flag, vendor_at(i)->dialect.harmless_options);
    return is_known;
}

bool clang_takes_options(const struct plan *plan, struct buf *log)
{
    bool takes_all = true;
    /* The user has vouched for an option, so this is a driver that clcc does not know. */
    if (plan->options.has_trusted)
        return true;
    VEC_EACH(item, &plan->options.items) {
        if (item->kind != OPTION_FLAG || !span_starts(item->typed, "-") ||
            clang_knows(item->typed) || is_for_others(item->typed))
            continue;
        buf_printf(log, "error: unknown build option %.*s\n", SPAN_ARG(item->typed));
        takes_all = false;
    }
    return takes_all;
}

/* Most drivers take the double quotes out of a definition, and leave the apostrophes in. */
static const char *definition_of(const struct option_item *item, const struct plan *plan)
{
    struct buf text = {0};
    const struct span typed = item->typed;
    if (plan->options.dialect.keeps_value_quotes)
        return span_starts(typed, "\"") ? item->value : arena_copy(&tool.arena, typed);
    for (size_t i = 0; i < typed.size; i++) {
        if (span_starts(span_after(typed, i), "\\\""))
            buf_add_char(&text, typed.data[++i]);
        else if (typed.data[i] != '"')
            buf_add_char(&text, typed.data[i]);
    }
    return tool_keep(&text).data;
}

void clang_add_options(name_list *command, const struct plan *plan,
                       const struct driver_options *options)
{
    static const char *const flags[] = {[OPTION_DEFINE] = "-D",
                                        [OPTION_UNDEFINE] = "-U",
                                        [OPTION_FOLDER] = "-I",
                                        [OPTION_INCLUDE] = "-include"};
    if (options && options->headers.path)
        subprocess_add(command, NAME_LIST("-I", options->headers.path));
    VEC_EACH(item, &plan->options.items) {
        const char *typed = arena_copy(&tool.arena, item->typed);
        if (item->kind == OPTION_FLAG && clang_knows(item->typed))
            TOOL_PUSH(command, typed);
        else if (item->kind != OPTION_SEPARATOR && item->kind != OPTION_FLAG)
            subprocess_add(command, NAME_LIST(flags[item->kind], item->kind == OPTION_DEFINE
                                                                     ? definition_of(item, plan)
                                                                     : item->value));
    }
}

/* A link is the compile of an empty source that takes in the units. */
bool clang_compile(const struct build *build, const struct driver_options *options,
                   const char *const *form, struct buf *ir, struct buf *log)
{
    const struct recipe *recipe = &build->plan->recipe;
    const char *folder = build->input_count ? scratch_new_folder() : NULL;
    name_list command = clang_command(clang_find(), build->plan);
    subprocess_add(&command, form);
    /* LLVM's optimizer makes forms that SPIR-V lacks, so optimizing is left to the driver, which
     * -O0 would forbid. In C, a plain `inline` must then leave a definition behind. */
    subprocess_add(&command, NAME_LIST("-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"));
    if (!span_holds_any_case(span_of(build->plan->option_text), "-cl-std=CLC++"))
        TOOL_PUSH(&command, "-fgnu89-inline");
    if (recipe->stage != STAGE_LINK)
        clang_add_options(&command, build->plan, options);
    for (size_t i = 0; i < build->input_count; i++) {
        const char *path = tool_printf("%s/%zu.bc", folder, i);
        if (!file_overwrite(path, buf_span(&build->inputs[i].unit->results.at[0]->product.binary)))
            die(EXIT_ENVIRONMENT, "cannot write %s", path);
        subprocess_add(&command, NAME_LIST("-Xclang", "-mlink-bitcode-file", "-Xclang", path));
    }
    const bool done = subprocess_run(command, recipe->source, ir, log);
    if (folder)
        tree_remove(folder);
    return done;
}
