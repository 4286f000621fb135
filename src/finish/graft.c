#include "finish/graft.h"

#include "base/limits.h"
#include "base/record.h"
#include "base/words.h"
#include "driver/pocl_archive.h"
#include "driver/pocl_cache.h"
#include "driver/variants.h"
#include "tool.h"

/* Rewrites the descriptions: of all kernels from the binary, or of the mark's kernel alone. */
static void rewrite(struct draft *draft, const struct wish *mark)
{
    struct buf *kernels = &draft->sections.at[SECTION_KERNELS];
    struct buf rewritten = {0};
    struct buf description = {0};
    struct cursor cursor = {.rest = buf_span(kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        buf_set(&description, kernel);
        if (!mark) {
            variants_describe(&description, buf_span(&draft->sections.at[SECTION_BINARY]));
        } else if (span_equal(record_get(kernel, "name"), mark->kernel)) {
            struct buf launches = {0};
            buf_set(&launches, record_get(kernel, "launches"));
            if (words_count(buf_span(&launches)) < MAX_LAUNCHES)
                words_add(&launches, mark->shape);
            record_set(&description, "launches", tool_keep(&launches));
        }
        record_add_buf(&rewritten, "kernel", &description);
    }
    need_memory(!rewritten.failed);
    draft->changed |= !span_equal(buf_span(&rewritten), buf_span(kernels));
    buf_free(&description);
    buf_free(kernels);
    *kernels = rewritten;
}

void graft_refresh(struct draft *draft)
{
    rewrite(draft, NULL);
}

void graft_mark(struct draft *draft, struct wish wish)
{
    rewrite(draft, &wish);
}

bool graft_has(const struct draft *draft, struct wish wish)
{
    const struct span kernel = wish_kernel(wish, buf_span(&draft->sections.at[SECTION_KERNELS]));
    return words_hold(record_get(kernel, "variants"), wish.shape);
}

/* Of those that the folder has and the kernel lacks, the ones to take. */
static void choose(struct buf *chosen, const char *folder, struct span kernel, struct span wishes,
                   bool with_extras)
{
    struct buf extras = {0};
    size_t count = words_count(record_get(kernel, "variants"));
    pocl_cache_extras(folder, kernel, &extras);
    for (struct wish wish; wishes_next(&wishes, &wish);) {
        if (!span_equal(wish.kernel, record_get(kernel, "name")))
            continue;
        /* One that is missing keeps its place within the limit. */
        count += !words_hold(record_get(kernel, "variants"), wish.shape);
        if (words_hold(buf_span(&extras), wish.shape))
            words_add(chosen, wish.shape);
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

static bool add_variant(struct buf *binary, const char *folder, const char *kernel,
                        struct span variant, struct error *error)
{
    struct buf code = {0};
    const char *path = pocl_variant_path(&tool.arena, folder, kernel, variant);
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

static bool adopt(struct draft *draft, struct span binary)
{
    struct error why;
    if (span_equal(binary, buf_span(&draft->sections.at[SECTION_BINARY])))
        return true;
    if (!draft_would_take(draft, binary, &why))
        return fail(&draft->step->fault, FAULT_INVALID,
                    "the binary with other variants will not do: %.900s", why.text);
    buf_set(&draft->sections.at[SECTION_BINARY], binary);
    graft_refresh(draft);
    return true;
}

bool graft_from(struct draft *draft, const char *folder, struct span wishes, bool with_extras)
{
    struct error *fault = &draft->step->fault;
    struct buf binary = {0};
    struct buf chosen = {0};
    bool done = true;
    buf_set(&binary, buf_span(&draft->sections.at[SECTION_BINARY]));
    struct cursor cursor = {.rest = buf_span(&draft->sections.at[SECTION_KERNELS])};
    for (struct span kernel; folder && done && record_next_named(&cursor, "kernel", &kernel);) {
        choose(&chosen, folder, kernel, wishes, with_extras);
        struct span rest = tool_keep(&chosen);
        for (struct span variant; done && span_split(&rest, ' ', &variant);)
            done = add_variant(&binary, folder, record_text(kernel, "name"), variant, fault);
    }

    done = done && adopt(draft, buf_span(&binary));
    buf_free(&binary);
    return done;
}

bool graft_prune(struct draft *draft, struct span wishes)
{
    struct buf binary = {0};
    struct buf needed = {0};
    buf_set(&binary, buf_span(&draft->sections.at[SECTION_BINARY]));
    struct cursor cursor = {.rest = buf_span(&draft->sections.at[SECTION_KERNELS])};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const char *name = record_text(kernel, "name");
        struct span variants = record_get(kernel, "variants");
        size_t count = words_count(variants);
        if (count <= MAX_VARIANTS)
            continue;
        buf_set(&needed, wishes);
        wishes_add_sizes(&needed, buf_span(&draft->sections.at[SECTION_KERNELS]),
                         record_get(kernel, "local-sizes"));
        for (struct span variant; count > MAX_VARIANTS && span_split(&variants, ' ', &variant);)
            if (!wishes_hold(buf_span(&needed), (struct wish){span_of(name), variant}))
                count -= apply(
                    &binary,
                    &(struct archive_edit){name, .drop = tool_printf("/%.*s/", SPAN_ARG(variant))});
    }
    need_memory(!binary.failed && !needed.failed);
    const bool done = adopt(draft, buf_span(&binary));
    buf_free(&binary);
    buf_free(&needed);
    return done;
}
