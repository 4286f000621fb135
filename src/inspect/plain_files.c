#include "inspect/plain_files.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/path.h"
#include "cli/escape.h"
#include "cli/output_files.h"
#include "cli/tool.h"
#include "os/folder.h"
#include "os/tool/terminal.h"

static bool goes_to_stdout(const struct plain_files *files)
{
    return files->path && strcmp(files->path, "-") == 0;
}

static bool goes_to_folder(const struct plain_files *files)
{
    return !goes_to_stdout(files) &&
           (!files->path || files->are_several || span_ends(span_of(files->path), "/") ||
            file_kind(files->path) == FILE_FOLDER);
}

void plain_files_check(const struct plain_files *files)
{
    const char *path = files->path;
    if (goes_to_stdout(files) && tool.json)
        die_usage("--json needs the standard output, so name a file with -o");
    if (goes_to_stdout(files) && !emit_is_text(files->form) &&
        (files->are_several || file_is_terminal(FILE_STDOUT)))
        die_usage("%s: name a %s with -o",
                  files->are_several ? "there are several binaries"
                                     : "a binary would ruin the terminal",
                  files->are_several ? "folder" : "file");
    if (!path || goes_to_stdout(files))
        return;
    output_file_check((struct output_file){path, "-o", NULL});
    if (files->are_several && file_exists(path) && file_kind(path) != FILE_FOLDER)
        die_usage("there are several outputs, so -o must name a folder, which %s is not", path);
}

void plain_files_add(struct plain_files *files, struct output_name name, struct buf *content)
{
    name = (struct output_name){tool_printf("%s", name.file), name.variant ? name.variant : "",
                                tool_printf("%s", name.device)};
    TOOL_PUSH(&files->all, (struct plain_file){name, tool_keep(content)});
}

static int by_name(const void *a, const void *b)
{
    const struct output_name *first = &((const struct plain_file *)a)->name;
    const struct output_name *second = &((const struct plain_file *)b)->name;
    const int by_file = strcmp(first->file, second->file);
    const int by_variant = strcmp(first->variant, second->variant);
    return by_file ? by_file : by_variant ? by_variant : strcmp(first->device, second->device);
}

/* Appends only what is safe in a file's name. */
static void add_part(struct buf *name, struct span part)
{
    for (size_t i = 0; i < part.size; i++) {
        const char c = part.data[i];
        const bool is_plain =
            is_letter(c) || is_digit(c) || strchr("_-=.+", c) || (unsigned char)c > 127;
        if (is_plain || (name->size && name->data[name->size - 1] != '-'))
            buf_add_char(name, (char)(is_plain ? c : '-'));
    }
    if (span_ends(buf_span(name), "-"))
        buf_resize(name, name->size - 1);
}

static const char *leaf_of(const struct plain_files *files, const struct output_name *name,
                           struct map *taken)
{
    bool devices_differ = false;
    VEC_EACH(other, &files->all)
        devices_differ |= strcmp(other->name.device, name->device) != 0;
    struct buf text = {0};
    const char *file = path_leaf(name->file);
    const char *dot = strrchr(file, '.');
    add_part(&text, dot && dot != file ? span_between(file, dot) : span_of(file));
    if (*name->variant)
        add_part(&text, span_of(tool_printf(".%s", name->variant)));
    if (devices_differ)
        add_part(&text, span_of(tool_printf(".%s", name->device)));
    const char *stem = tool_keep(&text).data;
    const char *leaf = tool_printf("%s%s", stem, emit_suffix(files->form));
    for (unsigned number = 2; map_get(taken, span_of(leaf)); number++)
        leaf = tool_printf("%s.%u%s", stem, number, emit_suffix(files->form));
    need_memory(map_put(taken, &tool.arena, span_of(leaf), taken));
    return leaf;
}

static void print(struct span content)
{
    struct buf safe = {0};
    if (file_is_terminal(FILE_STDOUT)) {
        add_escaped(&safe, content, ESCAPE_BLOCK);
        content = tool_keep(&safe);
    }
    fwrite(content.data, 1, content.size, stdout);
}

text_list plain_files_write(struct plain_files *files)
{
    text_list paths = {0};
    struct map taken = {0};
    struct error error;
    if (files->all.count == 0)
        return paths;
    qsort(files->all.at, files->all.count, sizeof *files->all.at, by_name);
    if (files->path && goes_to_folder(files) && !folder_create(files->path, 0777, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    VEC_EACH(file, &files->all) {
        if (goes_to_stdout(files)) {
            print(file->content);
            continue;
        }
        const char *leaf = goes_to_folder(files) ? leaf_of(files, &file->name, &taken) : NULL;
        const char *path = !leaf         ? files->path
                           : files->path ? path_join(&tool.arena, files->path, span_of(leaf))
                                         : leaf;
        output_file_write((struct output_file){path, "-o", NULL}, file->content);
        TOOL_PUSH(&paths, path);
    }
    return paths;
}
