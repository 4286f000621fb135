#include "inspect/compile_commands.h"

#include <stdlib.h>

#include "backend/clang.h"
#include "cli/json.h"
#include "cli/output_files.h"
#include "key/recipe.h"

static json_t *read_commands(const char *path)
{
    struct buf text = {0};
    struct error error;
    if (file_kind(path) == FILE_REGULAR && !source_read(path, true, &text, &error))
        die(EXIT_FAILED, "%s", error.text);
    const struct span content = span_trim(tool_keep(&text));
    json_t *commands =
        content.size ? json_loadb(content.data, content.size, 0, NULL) : json_array();
    if (!json_is_array(commands))
        die_usage("%s is there already, and is not a list of compile commands", path);
    return commands;
}

static void drop_command(json_t *commands, const char *file)
{
    for (size_t i = json_array_size(commands); i-- > 0;)
        if (span_is(
                span_of(json_string_value(json_object_get(json_array_get(commands, i), "file"))),
                file))
            json_array_remove(commands, i);
}

static void add_command(json_t *commands, const struct planned_file *file,
                        const struct device *device)
{
    const struct plan *plan = file->builds.at[0]->plan;
    const char *path = path_absolute(&tool.arena, file->path);
    name_list command = {0};
    subprocess_add(&command, NAME_LIST("clang", "--target=spir64", "-x",
                                       span_ends(span_of(path), ".clcpp") ? "clcpp" : "cl"));
    clang_add_device(&command, device_target(device), device->id);
    clang_add_options(&command, plan, NULL);
    VEC_EACH(header, &file->request->forced_headers)
        subprocess_add(&command, NAME_LIST("-include", *header));
    subprocess_add(&command, NAME_LIST("-c", path));

    drop_command(commands, path);
    json_t *object = append_object(commands);
    put_text(object, "directory", plan->directory);
    put_text(object, "file", path);
    json_t *arguments = put_array(object, "arguments");
    VEC_EACH(word, &command)
        append(arguments, json_span(span_of(*word)));
}

void compile_commands_write(const char *path, char *const *files, size_t count,
                            const struct request *request, const struct device *device)
{
    json_t *commands = read_commands(path);
    for (size_t i = 0; i < count; i++) {
        struct planned_file file;
        /* The build says what is wrong with a file that cannot be read. */
        if (strcmp(files[i], "-") != 0 && file_kind(files[i]) == FILE_REGULAR) {
            if (plan_file(&file, files[i], request, &(device_choice){&device, 1, 1}, NULL,
                          &(struct error){0}) &&
                !file.builds.at[0]->plan->is_module)
                add_command(commands, &file, device);
            planned_file_free(&file);
        }
    }
    char *text = json_dumps(commands, JSON_INDENT(2));
    need_memory(text != NULL);
    output_file_write((struct output_file){path, "--compile-commands", NULL},
                      span_of(tool_printf("%s\n", text)));
    free(text);
    json_decref(commands);
}
