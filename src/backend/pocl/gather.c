#include "backend/pocl/gather.h"

#include "backend/driver.h"
#include "backend/pocl/private_cache.h"
#include "backend/step.h"
#include "base/limits.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "opencl/shape.h"
#include "store/kernels.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/own_cache.h"

/* ---- Adding variants ---- */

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

/* A binary that was taken over a well-used driver cache may have more variants of a kernel than the
 * limit allows. This drops some that are neither wanted nor of the kernel's local sizes. It returns
 * false after a fault. */
static bool variants_prune(struct entry_edit *entry, struct span wanted_list)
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

/* ---- The step that gathers ---- */

static const char probe_source[] =
    "kernel void clcc_local_size(global int *out) {\n"
    "    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)\n"
    "        for (int i = 0; i < 3; i++) out[i] = get_local_size(i);\n"
    "}\n";

/* No query tells which local size the driver chooses for a global one, so a launch must. */
static bool ask_driver(struct step *step, cl_program *probe, struct shape *shape)
{
    cl_device_id id = step->device->id;
    cl_context context = step_context(step);
    cl_int status = CL_SUCCESS;
    if (!*probe) {
        *probe = program_create(context, id, span_of(probe_source), &status);
        if (*probe)
            status = program_build(*probe, ONE_DEVICE(id), NULL);
    }
    const size_t global[] = {(size_t)shape->size[0], (size_t)shape->size[1],
                             (size_t)shape->size[2]};
    cl_int local[3] = {0};
    if (status == CL_SUCCESS)
        status = launch_kernel(context, id, *probe, "clcc_local_size", global, local, sizeof local);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        shape->size[i] = (uint64_t)local[i];
    return status == CL_SUCCESS ||
           fail(&step->reply.fault, FAULT_SYSTEM,
                "the driver's choice of a local size cannot be learnt: %s (%d)",
                opencl_error_name(status), status);
}

/* Changes the shape into that of the variant which such a launch uses. */
static bool resolve(struct step *step, cl_program *probe, struct span kernel, struct shape *shape)
{
    struct span required = record_get(kernel, "required-size");
    if (!shape->automatic)
        return true;
    shape->automatic = false;
    shape->small_grid = is_small_grid(shape->size);
    if (required.size == 0)
        return ask_driver(step, probe, shape);
    struct span number;
    for (size_t i = 0; i < COUNT_OF(shape->size) && span_split(&required, ',', &number); i++)
        parse_number(number, &shape->size[i]);
    return true;
}

static size_t count_for(struct span wanted_list, struct span kernel)
{
    size_t count = 0;
    for (struct wanted_variant wanted; wanted_next(&wanted_list, &wanted);)
        count += span_equal(wanted.kernel, kernel);
    return count;
}

/* Turns the wanted shapes into variants, and lists those that the entry lacks. */
static bool find_lacking(struct entry_edit *edit, cl_program *probe, struct buf *lacking)
{
    struct step *step = edit->step;
    struct span wanted_list = buf_span(&step->entry.wanted);
    for (struct wanted_variant wanted; wanted_next(&wanted_list, &wanted);) {
        const struct span kernel =
            wanted_kernel(wanted, buf_span(&edit->sections.at[SECTION_KERNELS]));
        const bool is_full =
            step->request.bounded && words_count(record_get(kernel, "variants")) +
                                             count_for(buf_span(lacking), wanted.kernel) >=
                                         MAX_VARIANTS;
        struct shape shape;
        shape_parse(wanted.shape, &shape);
        if (kernel.size == 0 || is_full)
            continue;
        if (!resolve(step, probe, kernel, &shape))
            return false;
        const struct shape_name name = shape_name(&shape);
        const struct wanted_variant variant = {wanted.kernel, span_of(name.text)};
        if (!variants_include(edit, variant))
            wanted_add(lacking, variant);
        if (!span_equal(wanted.shape, variant.shape))
            variants_note_tried(edit, wanted);
    }
    return true;
}

static void report_missing(struct entry_edit *edit, struct span lacking)
{
    struct buf missing = {0};
    for (struct wanted_variant wanted; wanted_next(&lacking, &wanted);) {
        if (variants_include(edit, wanted))
            continue;
        wanted_add(&missing, wanted);
        if (edit->step->request.last_chance)
            variants_note_tried(edit, wanted);
    }
    /* A binary that cannot be added to will be replaced, so the new one needs every variant. */
    if (missing.size && !pocl_archive_is_known(buf_span(&edit->sections.at[SECTION_BINARY])))
        wanted_add_present(&missing, buf_span(&edit->sections.at[SECTION_KERNELS]));
    buf_free(&edit->step->entry.wanted);
    edit->step->entry.wanted = missing;
}

bool pocl_gather(struct step *step)
{
    struct entry_edit edit = {0};
    struct buf lacking = {0};
    cl_program probe = NULL;
    if (private_cache_is_used())
        private_cache_empty();
    bool done = entry_edit_open(&edit, step);
    if (done) {
        variants_refresh(&edit);
        const char *folder = pocl_cache_folder(&tool.arena, step->request.cache,
                                               buf_span(&edit.sections.at[SECTION_BINARY]));
        done = (!step->request.bounded || variants_prune(&edit, buf_span(&step->entry.wanted))) &&
               find_lacking(&edit, &probe, &lacking) &&
               variants_add_from(&edit, folder, buf_span(&lacking), true);
    }
    if (done) {
        report_missing(&edit, buf_span(&lacking));
        done = entry_edit_commit(&edit);
    }
    program_release(probe);
    buf_free(&lacking);
    entry_edit_free(&edit);
    return done;
}
