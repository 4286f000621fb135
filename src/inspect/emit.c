#include "inspect/emit.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/clang.h"
#include "backend/registry.h"
#include "base/map.h"
#include "base/path.h"
#include "base/record.h"
#include "cli/output_files.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "key/spirv.h"
#include "os/folder.h"
#include "os/tool/terminal.h"

/* ---- Forms of code ---- */

static const struct {
    const char *name;
    const char *suffix;
    const char *title;
} forms[] = {
    [EMIT_PREPROCESSED] = {"", ".i", ""},        [EMIT_BINARY] = {"binary", ".bin", "binary"},
    [EMIT_ASSEMBLY] = {"asm", ".s", "assembly"}, [EMIT_IR] = {"ir", ".ll", "IR"},
    [EMIT_SPIRV] = {"spirv", ".spv", "SPIR-V"},
};

enum emit_form emit_form_named(const char *name)
{
    for (enum emit_form form = EMIT_BINARY; form <= EMIT_SPIRV; form++)
        if (strcmp(name, forms[form].name) == 0)
            return form;
    die_usage("--emit takes binary, asm, ir or spirv, not '%s'", name);
}

/* As in ".s". */
static const char *emit_suffix(enum emit_form form)
{
    return forms[form].suffix;
}

static bool emit_is_text(enum emit_form form)
{
    return form != EMIT_BINARY && form != EMIT_SPIRV;
}

static bool is_bitcode(struct span code)
{
    return span_starts(code, "BC\xc0\xde");
}

static struct span intermediate_of(const struct inspector *inspector, struct span binary)
{
    return is_bitcode(binary) || spirv_is_module(binary) || !inspector->intermediate
               ? binary
               : inspector->intermediate(binary);
}

static bool convert(const char *name, const char *flag, struct span code, struct buf *out,
                    struct error *why)
{
    const char *program = llvm_program(name);
    name_list command = {0};
    struct buf errors = {0};
    if (!program)
        return fail(why, FAULT_ABSENT, "%s was not found: install it from LLVM", name);
    subprocess_add(&command, NAME_LIST(program, FILE_STANDARD_INPUT, "-o", "-", flag));
    const bool done = subprocess_run(command, code, out, &errors);
    const struct span said = span_until(tool_keep(&errors).data, '\n');
    return done || fail(why, FAULT_INVALID, "%s cannot read it, and may be too old: %.*s", program,
                        SPAN_ARG(said));
}

static bool emit_ir(struct span code, struct buf *out, struct error *why)
{
    if (is_bitcode(code))
        return convert("llvm-dis", NULL, code, out, why);
    if (!spirv_is_module(code))
        return fail(why, FAULT_ABSENT, "the binary holds none; try -S, or --target spirv");
    struct buf bitcode = {0};
    const bool done = convert("llvm-spirv", "-r", code, &bitcode, why) &&
                      convert("llvm-dis", NULL, buf_span(&bitcode), out, why);
    buf_free(&bitcode);
    return done;
}

static bool find_form(enum emit_form form, const struct entry_content *entry, struct buf *out,
                      struct error *why)
{
    const struct inspector *inspector =
        inspector_for(record_text(entry->section[SECTION_META], "vendor"));
    const struct span binary = entry->section[SECTION_BINARY];
    const struct span code = form == EMIT_BINARY ? binary : intermediate_of(inspector, binary);
    if (form == EMIT_IR)
        return emit_ir(code, out, why);
    if (form == EMIT_ASSEMBLY && inspector->disassemble &&
        !span_is(record_get(entry->section[SECTION_META], "step"), "compile"))
        return inspector->disassemble(entry, out, why);
    if (form == EMIT_ASSEMBLY)
        return fail(why, FAULT_ABSENT, "the binary holds no machine code; try --emit ir");
    if (form == EMIT_SPIRV && !spirv_is_module(code))
        return fail(why, FAULT_ABSENT, "the binary holds none; --target spirv makes it with clang");
    buf_add(out, code);
    return true;
}

bool emit(enum emit_form form, const struct entry_content *entry, const char *label,
          struct buf *out)
{
    struct error why;
    if (find_form(form, entry, out, &why))
        return true;
    complain("%s on %s: no %s: %s", label, record_text(entry->section[SECTION_META], "device"),
             forms[form].title, why.text);
    return false;
}

/* ---- The files ---- */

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
