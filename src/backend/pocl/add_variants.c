#include "backend/pocl/add_variants.h"

#include "base/limits.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "store/kernels.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/cache.h"

/* Rewrites the descriptions of all kernels from the binary. If a launch is given, this only notes
 * that launch in its kernel's description. */
static void rewrite(struct entry_edit *entry, const struct wanted_variant *tried)
{
    struct buf *kernels = &entry->sections.at[SECTION_KERNELS];
    struct buf rewritten = {0};
    struct buf description = {0};
    struct cursor cursor = {.rest = buf_span(kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        buf_set(&description, kernel);
        if (!tried) {
            pocl_describe_variants(&description, buf_span(&entry->sections.at[SECTION_BINARY]));
        } else if (span_equal(record_get(kernel, "name"), tried->kernel)) {
            struct buf launches = {0};
            buf_set(&launches, record_get(kernel, "launches"));
            if (words_count(buf_span(&launches)) < MAX_LAUNCHES)
                words_add(&launches, tried->shape);
            record_set(&description, "launches", tool_keep(&launches));
        }
        record_add_buf(&rewritten, "kernel", &description);
    }
    need_memory(!rewritten.failed);
    entry->changed |= !span_equal(buf_span(&rewritten), buf_span(kernels));
    buf_free(&description);
    buf_free(kernels);
    *kernels = rewritten;
}

void variants_refresh(struct entry_edit *entry)
{
    rewrite(entry, NULL);
}

void variants_note_tried(struct entry_edit *entry, struct wanted_variant wanted)
{
    rewrite(entry, &wanted);
}

bool variants_include(const struct entry_edit *entry, struct wanted_variant wanted)
{
    const struct span kernel =
        wanted_kernel(wanted, buf_span(&entry->sections.at[SECTION_KERNELS]));
    return words_hold(record_get(kernel, "variants"), wanted.shape);
}

/* Chooses among the variants that the folder has and the kernel lacks. */
static void choose(struct buf *chosen, const char *folder, struct span kernel,
                   struct span wanted_list, bool with_extras)
{
    struct buf extras = {0};
    size_t count = words_count(record_get(kernel, "variants"));
    pocl_cache_extras(folder, kernel, &extras);
    for (struct wanted_variant wanted; wanted_next(&wanted_list, &wanted);) {
        if (!span_equal(wanted.kernel, record_get(kernel, "name")))
            continue;
        /* A wanted variant counts against the limit even while the folder lacks it. */
        count += !words_hold(record_get(kernel, "variants"), wanted.shape);
        if (words_hold(buf_span(&extras), wanted.shape))
            words_add(chosen, wanted.shape);
    }
    struct span rest = buf_span(&extras);
    for (struct span variant;
         with_extras && count < MAX_VARIANTS && span_split(&rest, ' ', &variant);) {
        count += !words_hold(buf_span(chosen), variant);
        words_add(chosen, variant);
    }
    buf_free(&extras);
}

static bool apply(struct buf *binary, const struct archive_edit *edit)
{
    struct buf changed = {0};
    const bool done = pocl_archive_edit(buf_span(binary), edit, &changed);
    need_memory(!changed.failed);
    if (done)
        buf_set(binary, buf_span(&changed));
    buf_free(&changed);
    return done;
}

static bool add_file(struct buf *binary, const char *folder, const char *kernel, const char *path,
                     struct error *error)
{
    struct buf code = {0};
    const bool done =
        file_read(path, MAX_SECTION_SIZE, &code, error) &&
        (span_starts(buf_span(&code), "\177ELF") ||
         fail(error, FAULT_CORRUPT, "%s is damaged", path)) &&
        (apply(binary,
               &(struct archive_edit){kernel, NULL, path + strlen(folder), buf_span(&code)}) ||
         fail(error, FAULT_INVALID, "this PoCL's binaries have a layout that clcc does not know"));
    buf_free(&code);
    need_memory(!binary->failed);
    return done;
}

static bool add_variant(struct buf *binary, const char *folder, const char *kernel,
                        struct span variant, struct error *error)
{
    const pocl_files files = pocl_variant_files(&tool.arena, folder, kernel, variant);
    VEC_EACH(path, &files)
        if (!add_file(binary, folder, kernel, *path, error))
            return false;
    return true;
}

static bool adopt(struct entry_edit *entry, struct span binary)
{
    struct error why;
    if (span_equal(binary, buf_span(&entry->sections.at[SECTION_BINARY])))
        return true;
    if (!entry_edit_would_take(entry, binary, &why))
        return fail(&entry->step->reply.fault, FAULT_INVALID,
                    "the binary with other variants will not do: %.900s", why.text);
    buf_set(&entry->sections.at[SECTION_BINARY], binary);
    variants_refresh(entry);
    return true;
}

bool variants_add_from(struct entry_edit *entry, const char *folder, struct span wanted_list,
                       bool with_extras)
{
    struct error *fault = &entry->step->reply.fault;
    struct buf binary = {0};
    struct buf chosen = {0};
    bool done = true;
    buf_set(&binary, buf_span(&entry->sections.at[SECTION_BINARY]));
    struct cursor cursor = {.rest = buf_span(&entry->sections.at[SECTION_KERNELS])};
    for (struct span kernel; folder && done && record_next_named(&cursor, "kernel", &kernel);) {
        choose(&chosen, folder, kernel, wanted_list, with_extras);
        struct span rest = tool_keep(&chosen);
        for (struct span variant; done && span_split(&rest, ' ', &variant);)
            done = add_variant(&binary, folder, record_text(kernel, "name"), variant, fault);
    }

    done = done && adopt(entry, buf_span(&binary));
    buf_free(&binary);
    return done;
}

bool variants_prune(struct entry_edit *entry, struct span wanted_list)
{
    struct buf binary = {0};
    struct buf needed = {0};
    buf_set(&binary, buf_span(&entry->sections.at[SECTION_BINARY]));
    struct cursor cursor = {.rest = buf_span(&entry->sections.at[SECTION_KERNELS])};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const char *name = record_text(kernel, "name");
        struct span variants = record_get(kernel, "variants");
        size_t count = words_count(variants);
        if (count <= MAX_VARIANTS)
            continue;
        buf_set(&needed, wanted_list);
        wanted_add_sizes(&needed, buf_span(&entry->sections.at[SECTION_KERNELS]),
                         record_get(kernel, "local-sizes"));
        for (struct span variant; count > MAX_VARIANTS && span_split(&variants, ' ', &variant);)
            if (!wanted_hold(buf_span(&needed), (struct wanted_variant){span_of(name), variant}))
                count -= apply(
                    &binary,
                    &(struct archive_edit){name, .drop = tool_printf("/%.*s/", SPAN_ARG(variant))});
    }
    need_memory(!binary.failed && !needed.failed);
    const bool done = adopt(entry, buf_span(&binary));
    buf_free(&binary);
    buf_free(&needed);
    return done;
}
