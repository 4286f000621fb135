#include "commands/show_inside.h"

#include "base/record.h"
#include "build/targets.h"
#include "cli/tool_cache.h"
#include "diagnostics/render.h"
#include "flow/build.h"
#include "inspect/by_clang.h"
#include "inspect/preprocess.h"
#include "inspect/resources.h"
#include "key/key.h"
#include "recording/placement.h"

/* Only the entry's own compiler knows its macros. */
static const struct device *find_compiler(const struct meta *meta)
{
    possible_targets targets = {0};
    if (family_find(meta->architecture).family) {
        targets_take(&targets, meta->architecture);
        targets_examine(&targets);
        return targets.at->device;
    }
    VEC_EACH(platform, all_platforms())
        VEC_EACH(device, &platform->devices)
            if (strcmp(digest_hex(device_target(device)->digest).text, meta->target) == 0)
                return device;
    return NULL;
}

static bool preprocess_stored(const struct stored *stored, struct buf *text)
{
    const struct device *device = find_compiler(&stored->meta);
    const char *here = path_current(&tool.arena);
    stored_list one = {0};
    TOOL_PUSH(&one, *stored);
    struct placement placement = {0};
    struct build build = {0};
    struct collection collection = {0};
    struct error why = {0};
    if (!clang_is_installed())
        fail(&why, FAULT_ABSENT, "clang is not in PATH");
    else if (!device)
        fail(&why, FAULT_ABSENT, "its device or its compiler is not here, to tell its macros");
    else if (placement_make(&placement, recording_read(&one, &one, HEADERS_RECORDED).at[0],
                            HEADERS_RECORDED, NULL, &why) &&
             (placement.has_module || placement.recipe.stage == STAGE_LINK))
        fail(&why, FAULT_INVALID, "it is not made from one text");
    if (why.fault != FAULT_NONE)
        complain("%s on %s cannot be preprocessed: %s", stored_name(stored), stored->meta.device,
                 why.text);
    const bool done =
        device && why.fault == FAULT_NONE && folder_enter(placement.directory) &&
        build_plan(&build, &(struct build_request){tool_cache(), placement.recipe,
                                                   .target = device_target(device),
                                                   .device = device->id}) == CL_SUCCESS &&
        preprocess(build.plan, device, &collection, text);
    render_diagnostics(stderr, &collection, false);
    build_free(&build);
    folder_enter(here);
    placement_free(&placement);
    return done;
}

static bool look_into(const struct stored *stored, resource_table *table, struct plain_files *files)
{
    struct sections sections = {0};
    struct buf content = {0};
    if (stored->kind != ITEM_ENTRY ||
        !location_read_entry(&(struct location){.path = stored->place}, stored->key, &sections)) {
        complain("%s on %s has no binary: it is %s", stored_name(stored), stored->meta.device,
                 stored->kind == ITEM_ENTRY ? "damaged" : stored_status(stored));
        return false;
    }
    const struct entry_content entry = sections_content(&sections, stored->key);
    const char *options = key_options_text(&tool.arena, entry.section[SECTION_KEY], "option");
    if (table)
        resources_add(table, &entry,
                      (struct program_label){stored_name(stored), .variant = options});
    const bool done =
        !files->form || (files->form == EMIT_PREPROCESSED
                             ? preprocess_stored(stored, &content)
                             : emit(files->form, &entry, stored_name(stored), &content));
    if (done && files->form)
        plain_files_add(files,
                        (struct output_name){stored_name(stored),
                                             files->are_several ? options : NULL,
                                             stored->meta.device},
                        &content);
    buf_free(&content);
    sections_free(&sections);
    return done;
}

enum exit_status show_inside(const stored_list *entries, bool with_resources,
                             struct plain_files *files)
{
    resource_table table = {0};
    enum exit_status status = EXIT_DONE;
    files->are_several = entries->count > 1;
    if (files->form)
        plain_files_check(files);
    VEC_EACH(stored, entries)
        if (!look_into(stored, with_resources ? &table : NULL, files))
            status = EXIT_FAILED;
    const text_list paths = plain_files_write(files);
    if (tool.json) {
        json_t *document = json_object();
        json_t *outputs = put_array(document, "outputs");
        put(document, "resources", resources_json(&table));
        VEC_EACH(path, &paths)
            append(outputs, json_span(span_of(*path)));
        print_json(document);
    } else if (table.count) {
        resources_print(&table);
    }
    return status;
}
