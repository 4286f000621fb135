/* PoCL's binary holds the program's bitcode, and a library for each variant of each kernel. */

#include "backend/inspector.h"
#include "backend/objdump.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"
#include "vendor/pocl/archive.h"

struct listing {
    struct buf *text;
    struct error *why;
    bool failed;
    size_t count;
};

static void list_variant(const struct archive_file *file, void *data)
{
    struct listing *listing = data;
    if (!span_ends(file->path, ".so") || listing->failed)
        return;
    buf_printf(listing->text, "%s# %.*s\n", listing->count++ ? "\n" : "", SPAN_ARG(file->path));
    listing->failed = !objdump_disassemble(file->content, listing->text, listing->why);
}

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    struct listing listing = {text, .why = why};
    pocl_archive_visit(entry->section[SECTION_BINARY], list_variant, &listing);
    if (listing.count == 0)
        return fail(why, FAULT_ABSENT,
                    "the entry has no machine code yet: build it with --local-size");
    return !listing.failed;
}

static void measure_variant(const struct archive_file *file, void *kernels)
{
    struct buf kernel = {0};
    if (!span_ends(file->path, ".so"))
        return;
    const size_t size = elf_find_function(file->content, tool_printf("_pocl_kernel_%.*s_workgroup",
                                                                     SPAN_ARG(file->kernel)))
                            .size;
    record_add(&kernel, "name", file->kernel);
    if (size)
        record_add_number(&kernel, "code-size", size);
    record_add(kernels, "kernel", tool_keep(&kernel));
}

/* A kernel's first variant is the one that counts. */
static void measure(const struct entry_content *entry, struct buf *kernels)
{
    pocl_archive_visit(entry->section[SECTION_BINARY], measure_variant, kernels);
}

const struct inspector inspector_pocl = {"pocl", disassemble, pocl_archive_program, measure};
