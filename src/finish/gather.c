/* The step that takes launch variants from the driver's cache, where launches have left them. */
#include "base/record.h"
#include "base/words.h"
#include "driver/pocl_archive.h"
#include "driver/pocl_cache.h"
#include "driver/program.h"
#include "driver/variants.h"
#include "finish/graft.h"
#include "launch.h"
#include "tool.h"

static const char probe_source[] =
    "kernel void clcc_local_size(global int *out) {\n"
    "    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)\n"
    "        for (int i = 0; i < 3; i++) out[i] = get_local_size(i);\n"
    "}\n";

/* No query tells which local size the driver chooses for a global one, so a launch must. */
static bool ask_driver(struct step *step, struct shape *shape)
{
    static cl_program program;
    static cl_context built_in;
    cl_device_id id = step->device->id;
    cl_context context = step_context(step);
    cl_int status = CL_SUCCESS;
    if (built_in != context) {
        program_release(program);
        program = program_create(context, id, span_of(probe_source), &status);
        if (program)
            status = program_build(program, (struct device_list){&id, 1}, NULL);
        built_in = context;
    }
    const size_t global[] = {(size_t)shape->size[0], (size_t)shape->size[1],
                             (size_t)shape->size[2]};
    cl_int local[3] = {0};
    if (status == CL_SUCCESS)
        status =
            launch_kernel(context, id, program, "clcc_local_size", global, local, sizeof local);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        shape->size[i] = (uint64_t)local[i];
    return status == CL_SUCCESS ||
           fail(&step->fault, FAULT_SYSTEM,
                "the driver's choice of a local size cannot be learnt: %s (%d)",
                opencl_error_name(status), status);
}

/* The variant that a launch of this shape uses. */
static bool resolve(struct step *step, struct span kernel, struct shape *shape)
{
    struct span required = record_get(kernel, "required-size");
    if (!shape->automatic)
        return true;
    shape->automatic = false;
    shape->small_grid = is_small_grid(shape->size);
    if (required.size == 0)
        return ask_driver(step, shape);
    struct span number;
    for (size_t i = 0; i < COUNT_OF(shape->size) && span_split(&required, ',', &number); i++)
        parse_number(number, &shape->size[i]);
    return true;
}

static size_t count_for(struct span wishes, struct span kernel)
{
    size_t count = 0;
    for (struct wish wish; wishes_next(&wishes, &wish);)
        count += span_equal(wish.kernel, kernel);
    return count;
}

/* From the request's wishes to the variants that the entry lacks. */
static bool find_wanted(struct draft *draft, struct buf *wanted)
{
    struct step *step = draft->step;
    struct span wishes = record_get(step->request, "wishes");
    for (struct wish wish; wishes_next(&wishes, &wish);) {
        const struct span kernel =
            wish_kernel(wish, buf_span(&draft->sections.at[SECTION_KERNELS]));
        const bool is_full = record_number(step->request, "bounded") &&
                             words_count(record_get(kernel, "variants")) +
                                     count_for(buf_span(wanted), wish.kernel) >=
                                 MAX_VARIANTS;
        struct shape shape;
        shape_parse(wish.shape, &shape);
        if (kernel.size == 0 || is_full)
            continue;
        if (!resolve(step, kernel, &shape))
            return false;
        const struct shape_name name = shape_name(&shape);
        const struct wish variant = {wish.kernel, span_of(name.text)};
        if (!graft_has(draft, variant))
            wishes_add(wanted, variant);
        if (!span_equal(wish.shape, variant.shape))
            graft_mark(draft, wish);
    }
    return true;
}

static void report_missing(struct draft *draft, struct span wanted)
{
    struct buf missing = {0};
    for (struct wish wish; wishes_next(&wanted, &wish);) {
        if (graft_has(draft, wish))
            continue;
        wishes_add(&missing, wish);
        if (record_number(draft->step->request, "last-chance"))
            graft_mark(draft, wish);
    }
    /* A binary that cannot be added to is replaced, by one that must then have it all. */
    if (missing.size && !pocl_archive_is_known(buf_span(&draft->sections.at[SECTION_BINARY])))
        wishes_add_present(&missing, buf_span(&draft->sections.at[SECTION_KERNELS]));
    record_add_buf(draft->step->reply, "wishes", &missing);
    buf_free(&missing);
}

bool step_gather_variants(struct step *step)
{
    struct draft draft = {0};
    struct buf wanted = {0};
    bool done = draft_open(&draft, step);
    if (done) {
        graft_refresh(&draft);
        const char *folder =
            pocl_cache_folder(&tool.arena, buf_span(&draft.sections.at[SECTION_BINARY]));
        done = (!record_number(step->request, "bounded") ||
                graft_prune(&draft, record_get(step->request, "wishes"))) &&
               find_wanted(&draft, &wanted) && graft_from(&draft, folder, buf_span(&wanted), true);
    }
    if (done) {
        report_missing(&draft, buf_span(&wanted));
        done = draft_commit(&draft);
    }
    buf_free(&wanted);
    draft_free(&draft);
    return done;
}
