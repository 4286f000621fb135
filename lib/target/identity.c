#include "target/identity.h"

#include <CL/cl_icd.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/record.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/library_search.h"
#include "os/self.h"
#include "vendor/registry.h"

struct writer {
    struct buf *record;
    const struct digest_memory *memory;
    struct error *error;
    struct arena arena;
    struct library_search search;
    loaded_libraries covered; /* the libraries that the record already covers */
    loaded_libraries by_content;
};

enum {
    MAX_LIBRARIES = 1024
};

static bool write_library(struct writer *writer, const struct loaded_library *library)
{
    struct buf text = {0};
    struct digest content;
    if (library->build_id.size) {
        buf_printf(&text, "%s build-id ", library->name);
        for (size_t i = 0; i < library->build_id.size; i++)
            buf_printf(&text, "%02x", (unsigned char)library->build_id.data[i]);
    } else if (file_digest(library->path, writer->memory, &content, writer->error)) {
        /* The file may be newer than the library that is loaded. The sizes of the segments come
         * from memory, so this process is still told apart from one that runs the new file. */
        buf_printf(&text, "%s content %s layout %.16s", library->name, digest_hex(content).text,
                   digest_hex(digest_of(library->layout)).text);
    } else {
        return false;
    }
    record_add_buf(writer->record, "library", &text);
    buf_free(&text);
    return true;
}

static void write_content(struct writer *writer, const char *name, struct digest content)
{
    record_add_text(writer->record, "library",
                    arena_printf(&writer->arena, "%s content %s", name, digest_hex(content).text));
}

static bool write_companion(struct writer *writer, const char *name, const char *driver_path)
{
    const char *folder = path_folder(&writer->arena, driver_path);
    struct digest content;
    if (!file_digest(path_join(&writer->arena, folder, span_of(name)), writer->memory, &content,
                     writer->error))
        return writer->error->fault == FAULT_ABSENT;
    write_content(writer, name, content);
    return true;
}

/* A driver's compiler goes by its file's content, which changes even where a patch has left the
 * build-id. That is no use if an upgrade has replaced the file since it was loaded. */
static void write_compiler_files(struct writer *writer, const char *names,
                                 const struct library_chain *driver)
{
    struct span rest = span_of(names);
    for (struct span word; span_split(&rest, ' ', &word);) {
        const char *name = arena_copy(&writer->arena, word);
        struct loaded_library library;
        struct loaded_library file;
        struct digest content;
        if (span_find(word, ".so") &&
            library_search_find(&writer->search, name, driver, &library) &&
            library_file_read(library.path, &writer->arena, &file, NULL) &&
            span_equal(file.build_id, library.build_id) &&
            span_equal(file.layout, library.layout) &&
            file_digest(library.path, writer->memory, &content, NULL)) {
            write_content(writer, name, content);
            VEC_PUSH(&writer->arena, &writer->by_content, library);
        }
    }
}

/* Adds a library that the driver loads late, and the compiler libraries that it links. */
static bool write_late(struct writer *writer, const struct library_chain *chain)
{
    const struct loaded_library *library = chain->library;
    if (loaded_find(&writer->covered, library->name))
        return true;
    if (writer->covered.count >= MAX_LIBRARIES)
        return fail(writer->error, FAULT_TOO_LARGE, "it loads over %d libraries", MAX_LIBRARIES);
    if (!VEC_PUSH(&writer->arena, &writer->covered, *library))
        return fail_memory(writer->error);
    if (!loaded_find(&writer->by_content, library->name) && !write_library(writer, library))
        return false;

    VEC_EACH(need, &library->needs) {
        struct loaded_library needed;
        if (!library_is_compiler(path_leaf(*need)))
            continue;
        if (!library_search_find(&writer->search, *need, chain, &needed))
            return fail(writer->error, FAULT_ABSENT, "%s, which %s needs, was not found", *need,
                        library->name);
        if (!write_late(writer, &(struct library_chain){&needed, chain}))
            return false;
    }
    return true;
}

/* `names` lists the names that one library has had over time. The driver may ask for any of them
 * that exists. */
static bool write_compiler(struct writer *writer, const char *names,
                           const struct library_chain *driver)
{
    bool found = false;
    struct span rest = span_of(names);
    /* If the driver links the library, it is known which one it uses, and the record has it. */
    for (struct span word; span_split(&rest, ' ', &word);)
        if (loaded_find(&writer->covered, arena_copy(&writer->arena, word)))
            return true;

    rest = span_of(names);
    for (struct span word; span_split(&rest, ' ', &word);) {
        const char *name = arena_copy(&writer->arena, word);
        struct loaded_library library;
        if (!library_search_find(&writer->search, name, driver, &library))
            continue;
        found = true;
        if (!write_late(writer, &(struct library_chain){&library, NULL}))
            return false;
    }
    return found || fail(writer->error, FAULT_ABSENT,
                         "its compiler was not found under any of these names: %s", names);
}

static bool write_if_foreign(struct writer *writer, const char *name,
                             const struct library_chain *driver)
{
    struct loaded_library library;
    if (!library_search_find(&writer->search, name, driver, &library))
        return true;
    const char *own =
        arena_printf(&writer->arena, ".so.%s", record_text(buf_span(writer->record), "driver"));
    return span_ends(span_of(path_real(&writer->arena, library.path)), own) ||
           write_late(writer, &(struct library_chain){&library, NULL});
}

static bool write_neighbours(struct writer *writer, const char *const *patterns,
                             const struct library_chain *driver)
{
    const char *folder = path_folder(&writer->arena, driver->library->path);
    name_list names = {0};
    if (!folder_list(folder, &writer->arena, &names))
        return fail_errno(writer->error, "read", folder);
    name_list_sort(&names);
    VEC_EACH(name, &names) {
        struct loaded_library library;
        if (!span_matches(span_of(*name), patterns))
            continue;
        const char *path = path_join(&writer->arena, folder, span_of(*name));
        if (!library_search_open(&writer->search, path, &library))
            continue;
        if (!write_late(writer, &(struct library_chain){&library, NULL}))
            return false;
    }
    return true;
}

static bool write_settings_file(struct writer *writer, const char *path)
{
    struct digest content;
    if (!file_digest(path, writer->memory, &content, writer->error))
        return writer->error->fault == FAULT_ABSENT || !file_allows(path, MAY_READ);
    record_add_text(writer->record, "settings",
                    arena_printf(&writer->arena, "%s content %s", path, digest_hex(content).text));
    return true;
}

static loaded_libraries driver_libraries(struct arena *arena, cl_platform_id platform)
{
    /* The objects of an ICD start with its own table of functions, and those of another libOpenCL
     * with anything. The layer may have put its calls into the table, but leaves this one alone. */
    const char *table = NULL;
    uintptr_t function = 0;
    loaded_libraries libraries = {0};
    if (loaded_peek(platform, &table, sizeof table) && table &&
        loaded_peek(table + offsetof(cl_icd_dispatch, clCreateContext), &function, sizeof function))
        loaded_closure(function, arena, &libraries);
    return libraries;
}

const char *identity_driver_path(struct arena *arena, cl_platform_id platform)
{
    const loaded_libraries libraries = driver_libraries(arena, platform);
    return libraries.count ? libraries.at[0].path : "";
}

static bool write_all(struct writer *writer, cl_platform_id platform, const struct vendor *vendor)
{
    const loaded_libraries libraries = driver_libraries(&writer->arena, platform);
    if (libraries.count == 0 || span_starts(span_of(libraries.at[0].name), "libOpenCL.") ||
        span_is_any_case(span_of(libraries.at[0].name), "OpenCL.dll"))
        return fail(writer->error, FAULT_ABSENT,
                    "the driver's library was not found in this process");

    VEC_EACH(library, &libraries)
        if ((library == libraries.at || library_is_compiler(library->name)) &&
            !write_library(writer, library))
            return false;
    const struct library_chain driver = {libraries.at, NULL};
    for (const char *const *names = vendor->identity.compilers; names && *names; names++)
        write_compiler_files(writer, *names, &driver);
    for (const char *const *name = vendor->identity.companions; name && *name; name++)
        if (!write_companion(writer, *name, libraries.at[0].path))
            return false;

    /* From here on, a field is added only for a library that the fields above do not cover. */
    VEC_EACH(library, &libraries)
        VEC_PUSH(&writer->arena, &writer->covered, *library);
    for (const char *const *names = vendor->identity.compilers; names && *names; names++)
        if (!write_compiler(writer, *names, &driver))
            return false;
    for (const char *const *name = vendor->identity.own_compilers; name && *name; name++)
        if (!write_if_foreign(writer, *name, &driver))
            return false;
    if (vendor->identity.neighbours &&
        !write_neighbours(writer, vendor->identity.neighbours, &driver))
        return false;
    for (const char *const *path = vendor->identity.settings_files; path && *path; path++)
        if (!write_settings_file(writer, *path))
            return false;
    if (writer->search.trouble.fault != FAULT_NONE)
        return fail(writer->error, writer->search.trouble.fault, "%s", writer->search.trouble.text);
    return true;
}

static bool write_tool(struct writer *writer, const char *name)
{
    static const struct loaded_library nobody = {.path = "", .name = ""};
    struct loaded_library program = {.path = name, .name = path_leaf(name)};
    if (!strchr(name, '/'))
        return write_compiler(writer, name, &(struct library_chain){&nobody, NULL});
    /* A script is known by its content alone. */
    library_search_open(&writer->search, name, &program);
    return write_late(writer, &(struct library_chain){&program, NULL});
}

bool identity_write_tools(struct buf *record, const char *const *names,
                          const struct digest_memory *memory, struct error *error)
{
    struct writer writer = {.record = record, .memory = memory, .error = error};
    writer.search.arena = &writer.arena;
    bool done = true;
    for (; done && *names; names++)
        done = write_tool(&writer, *names);
    const bool starved = writer.arena.failed;
    arena_free(&writer.arena);
    return starved ? fail_memory(error) : done;
}

bool identity_write(struct buf *record, cl_platform_id platform, const struct vendor *vendor,
                    const struct digest_memory *memory, struct error *error)
{
    struct writer writer = {.record = record, .memory = memory, .error = error};
    writer.search.arena = &writer.arena;
    const bool done = write_all(&writer, platform, vendor);
    const bool starved = writer.arena.failed;
    arena_free(&writer.arena);
    return starved ? fail_memory(error) : done;
}
