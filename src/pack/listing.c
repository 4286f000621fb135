#include "pack/listing.h"

#include <stdlib.h>

#include "pack/contents.h"
#include "pack/programs.h"
#include "print.h"
#include "tool.h"

typedef VEC(struct program) program_list;

static void note_program(enum pack_kind kind, const struct entry_content *content, void *data)
{
    const struct span record = content->section[SECTION_PROGRAM];
    if (kind == PACK_PROGRAM)
        TOOL_PUSH((program_list *)data,
                  program_read((struct span){arena_copy(&tool.arena, record), record.size}, ""));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct program *)a)->id.name, ((const struct program *)b)->id.name);
}

static void print_entry(const struct stored *stored)
{
    printf("  %s  %10s  %s (driver %s)\n", format_key(stored->key), format_size(stored->size),
           escaped(stored->meta.device), escaped(stored->meta.driver));
}

static void print_form(const char *name, const struct form *form, const struct map *by_key,
                       struct map *named)
{
    printf("\n%s%s%s\n", escaped(name), *form->options ? "  " : "", escaped(form->options));
    VEC_EACH(built, &form->builds) {
        struct stored *stored = map_get(by_key, digest_span(&built->key));
        if (stored) {
            print_entry(stored);
            need_memory(map_put(named, &tool.arena, digest_span(&built->key), stored));
        }
    }
    if (*form->bundle)
        puts("  source, for any other device");
    else
        printf("  no source%s%s\n", *form->no_source ? ": " : "", escaped(form->no_source));
}

static void print_text(const char *path, const program_list *programs, const stored_list *entries)
{
    struct map by_key = {0};
    struct map named = {0};
    printf("%s: %s, %s\n", escaped(path), plural(programs->count, "program", "programs"),
           plural(entries->count, "entry", "entries"));
    VEC_EACH(stored, entries)
        need_memory(map_put(&by_key, &tool.arena, digest_span(&stored->key), stored));
    VEC_EACH(program, programs)
        VEC_EACH(form, &program->forms)
            print_form(program->id.name, form, &by_key, &named);
    if (named.count < entries->count)
        puts("\nby key only");
    VEC_EACH(stored, entries)
        if (!map_get(&named, digest_span(&stored->key)))
            print_entry(stored);
}

static void add_form(json_t *array, const char *name, const struct form *form)
{
    json_t *object = append_object(array);
    put_text(object, "name", name);
    put_text(object, "options", form->options);
    put(object, "source", json_boolean(*form->bundle));
    json_t *builds = put_array(object, "builds");
    VEC_EACH(built, &form->builds) {
        json_t *item = append_object(builds);
        put_text(item, "key", digest_hex(built->key).text);
        put_text(item, "device", built->device);
        put_text(item, "driver", built->driver);
        put_text(item, "target", built->target);
    }
}

void show_pack(const char *path, const text_list *devices,
               json_t *(*describe)(const struct stored *stored))
{
    program_list programs = {0};
    stored_list all = {0};
    stored_list entries = {0};
    struct error error;
    if (!pack_visit(path, note_program, &programs, &error))
        die(EXIT_FAILED, "%s", error.text);
    if (programs.count)
        qsort(programs.at, programs.count, sizeof *programs.at, by_name);
    catalog_read(path, "", &all);
    VEC_EACH(stored, &all)
        if (stored_is_for(stored, devices))
            TOOL_PUSH(&entries, *stored);
    if (!tool.json) {
        print_text(path, &programs, &entries);
        return;
    }

    json_t *document = json_object();
    json_t *forms = put_array(document, "programs");
    VEC_EACH(program, &programs)
        VEC_EACH(form, &program->forms)
            add_form(forms, program->id.name, form);
    json_t *described = put_array(document, "entries");
    VEC_EACH(stored, &entries)
        append(described, describe(stored));
    print_json(document);
}
