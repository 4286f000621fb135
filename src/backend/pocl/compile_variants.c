#include "backend/pocl/compile_variants.h"

#include "backend/pocl/placeholder.h"
#include "backend/pocl/small_grid.h"
#include "backend/wanted_variants.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "opencl/shape.h"
#include "os/self.h"
#include "os/tool/background.h"

struct taking {
    cl_program program;
    cl_device_id device;
    const char *shapes;
};

static bool take_binary(void *data)
{
    struct taking *taking = data;
    struct buf binary = {0};
    if (!variable_set(VARIANTS_VARIABLE, taking->shapes))
        return false;
    const cl_int status =
        program_take_binaries(taking->program, ONE_DEVICE(taking->device), &binary);
    const bool done = status == CL_SUCCESS && binary.size > 0;
    buf_free(&binary);
    return done;
}

/* PoCL compiles each shape for every kernel. Placeholders stand in where a kernel has no use for
 * one. */
static void hold_places(struct placeholders *set, struct span kernels, struct span shapes,
                        struct span wanted)
{
    struct buf unwanted = {0};
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        struct span rest = shapes;
        buf_resize(&unwanted, 0);
        for (struct span shape; span_split(&rest, ' ', &shape);)
            if (!wanted_hold(wanted, (struct wanted_variant){record_get(kernel, "name"), shape}))
                words_add(&unwanted, shape);
        if (unwanted.size)
            placeholders_put(set, record_text(kernel, "name"), buf_span(&unwanted));
    }
    buf_free(&unwanted);
}

static struct command_end compile_grid_form(struct step *step, cl_program program,
                                            struct span wanted, bool small_grid)
{
    const struct span kernels = buf_span(&step->build.results.at[0]->product.kernels);
    struct command_end end = {0};
    struct buf shapes = {0};
    struct span rest = wanted;
    for (struct wanted_variant variant; wanted_next(&rest, &variant);)
        if (span_ends(variant.shape, SHAPE_SMALL_GRID) == small_grid &&
            !span_starts(variant.shape, SHAPE_AUTO) && wanted_kernel(variant, kernels).size)
            words_add(&shapes, variant.shape);
    if (shapes.size) {
        struct placeholders set = {0};
        hold_places(&set, kernels, buf_span(&shapes), wanted);
        buf_replace(&shapes, " ", ",");
        need_memory(!shapes.failed);
        if (!copy_run(take_binary, &(struct taking){program, step->device->id, buf_text(&shapes)},
                      &end))
            end.status = EXIT_ENVIRONMENT;
        placeholders_remove(&set);
    }
    buf_free(&shapes);
    return end;
}

struct command_end pocl_compile_variants(struct step *step, cl_program program, struct span wanted)
{
    struct command_end end = compile_grid_form(step, program, wanted, false);
    if (!wanted.size || end.signal || end.status)
        return end;
    struct buf left = {0};
    small_grid_copy_from_large(wanted, &left);
    end = compile_grid_form(step, program, buf_span(&left), true);
    buf_free(&left);
    return end;
}
