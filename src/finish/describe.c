/* The step that describes the kernels of an entry that has only their names. */
#include "base/record.h"
#include "driver/kernels.h"
#include "finish/draft.h"

bool step_describe_kernels(struct step *step)
{
    struct draft draft = {0};
    struct buf loaded = {0};
    struct buf ordered = {0};
    struct buf *kernels = &draft.sections.at[SECTION_KERNELS];
    bool done = draft_open(&draft, step);
    draft.changed = done && kernels_are_undescribed(buf_span(kernels));
    const cl_int status =
        draft.changed
            ? draft_describe(&draft, buf_span(&draft.sections.at[SECTION_BINARY]), &loaded)
            : CL_SUCCESS;
    if (status != CL_SUCCESS)
        done = fail(&step->fault, FAULT_INVALID, "the driver refused the binary: %s (%d)",
                    opencl_error_name(status), status);

    /* In the order of the source build, which a binary does not keep. */
    struct cursor cursor = {.rest = buf_span(kernels)};
    for (struct span kernel;
         done && draft.changed && record_next_named(&cursor, "kernel", &kernel);) {
        const struct span description =
            kernels_find(buf_span(&loaded), record_text(kernel, "name"));
        if (description.size)
            record_add(&ordered, "kernel", description);
    }
    if (draft.changed)
        buf_set(kernels, buf_span(&ordered));
    kernels->failed |= ordered.failed;
    done = done && draft_commit(&draft);
    buf_free(&loaded);
    buf_free(&ordered);
    draft_free(&draft);
    return done;
}
