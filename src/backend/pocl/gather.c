/* The step that takes launch variants from the driver's cache, where launches have left them. */
#include "backend/driver/launch.h"
#include "backend/pocl/add_variants.h"
#include "backend/pocl/private_cache.h"
#include "backend/pocl/steps.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "opencl/shape.h"
#include "store/kernels.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/cache.h"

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
