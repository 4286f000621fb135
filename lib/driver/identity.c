#include "driver/identity.h"

#include <CL/cl_icd.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/record.h"
#include "driver/loaded.h"

struct writer {
    struct buf *record;
    const struct digest_memory *memory;
    struct error *error;
    struct arena arena;
};

static bool is_compiler(const char *name)
{
    static const char *const marks[] = {"LLVM",  "clang",   "SPIRV",  "oclgrind",
                                        "comgr", "gallium", "libigc", "ompiler"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

static bool write_library(struct writer *writer, const struct loaded_library *library)
{
    struct buf text = {0};
    struct digest content;
    if (library->build_id.size) {
        buf_printf(&text, "%s build-id ", library->name);
        for (size_t i = 0; i < library->build_id.size; i++)
            buf_printf(&text, "%02x", (unsigned char)library->build_id.data[i]);
    } else if (file_digest(library->path, writer->memory, &content, writer->error)) {
        /* The file may be newer than what is loaded. The segments' sizes, from memory, then keep
         * this process from passing for one that runs the new file. */
        buf_printf(&text, "%s content %s layout %.16s", library->name, digest_hex(content).text,
                   digest_hex(digest_of(library->layout)).text);
    } else {
        return false;
    }
    record_add_buf(writer->record, "library", &text);
    buf_free(&text);
    return true;
}

/* Every distinct file of that name where the driver could find it. It may not be loaded yet. */
static bool write_companion(struct writer *writer, const char *name, const char *driver_folder)
{
    const char *variable = secure_getenv("LD_LIBRARY_PATH");
    struct span folders = span_of(driver_folder);
    if (span_starts(span_of(name), "lib"))
        folders = span_of(arena_printf(&writer->arena,
                                       "%s:%s/..:%s:/usr/local/lib:/usr/local/lib64:/usr/lib64:/"
                                       "usr/lib:/usr/lib/x86_64-linux-gnu",
                                       driver_folder, driver_folder, variable ? variable : ""));

    for (struct span folder; span_split(&folders, ':', &folder);) {
        const char *path =
            path_join(&writer->arena, arena_copy(&writer->arena, folder), span_of(name));
        struct digest content;
        if (folder.size == 0)
            continue;
        if (!file_digest(path, writer->memory, &content, writer->error)) {
            if (writer->error->fault != FAULT_ABSENT)
                return false;
        } else if (!span_find(buf_span(writer->record), digest_hex(content).text)) {
            record_add_text(
                writer->record, "library",
                arena_printf(&writer->arena, "%s content %s", name, digest_hex(content).text));
        }
    }
    return true;
}

static loaded_libraries driver_libraries(struct arena *arena, cl_platform_id platform)
{
    /* Every ICD object starts with its driver's own table of functions. */
    const cl_icd_dispatch *table = *(const cl_icd_dispatch *const *)platform;
    loaded_libraries libraries = {0};
    loaded_closure((uintptr_t)table->clBuildProgram, arena, &libraries);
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
    if (libraries.count == 0 || span_starts(span_of(libraries.at[0].name), "libOpenCL."))
        return fail(writer->error, FAULT_ABSENT,
                    "the driver's library was not found in this process");

    VEC_EACH(library, &libraries)
        if ((library == libraries.at || is_compiler(library->name)) &&
            !write_library(writer, library))
            return false;
    for (const char *const *name = vendor->companions; name && *name; name++)
        if (!write_companion(writer, *name, path_folder(&writer->arena, libraries.at[0].path)))
            return false;
    return true;
}

bool identity_write(struct buf *record, cl_platform_id platform, const struct vendor *vendor,
                    const struct digest_memory *memory, struct error *error)
{
    struct writer writer = {.record = record, .memory = memory, .error = error};
    const bool done = write_all(&writer, platform, vendor);
    const bool starved = writer.arena.failed;
    arena_free(&writer.arena);
    return starved ? fail_memory(error) : done;
}
