/* The step that adds a cubin to an NVIDIA entry: the driver's own if it can be had, else one from
 * libcuda's linker. That the driver loads either is not documented, so it is tried first, and the
 * PTX stays. */
#include <stdlib.h>

#include "base/record.h"
#include "driver/program.h"
#include "finish/cuda.h"
#include "finish/draft.h"
#include "finish/driver_cubin.h"
#include "tool.h"

static bool take_number(struct span option, const char *name, int32_t *value)
{
    uint64_t number = 0;
    if (!span_starts(option, name) || !parse_number(span_after(option, strlen(name)), &number) ||
        number > INT32_MAX)
        return false;
    *value = (int32_t)number;
    return true;
}

/* False for an option that steers the driver's assembler in a way that the linker cannot copy. */
static bool read_options(struct span key, struct cuda_options *options, struct error *why)
{
    struct cursor cursor = {.rest = key};
    *options = (struct cuda_options){-1, -1};
    for (struct span option; record_next_named(&cursor, "option", &option);) {
        if (take_number(option, "-cl-nv-maxrregcount=", &options->max_registers) ||
            take_number(option, "-cl-nv-opt-level=", &options->optimization) ||
            span_is(option, "-cl-nv-verbose"))
            continue;
        if (span_matches(option, NAME_LIST("-cl-nv-*", "-nv-*", "-g", "-cl-opt-disable")))
            return fail(why, FAULT_INVALID, "the linker has no equal of %s", option.data);
    }
    return true;
}

/* The task has given this process a driver cache of its own. */
static bool take_drivers_cubin(struct draft *draft, struct buf *cubin)
{
    const struct span ptx = buf_span(&draft->sections.at[SECTION_BINARY]);
    const char *folder = getenv("CUDA_CACHE_PATH");
    cl_int status = CL_SUCCESS;
    program_release(draft_load(draft, ptx, &status));
    return folder && status == CL_SUCCESS && driver_cubin_find(folder, ptx, cubin) &&
           draft_would_take(draft, buf_span(cubin), NULL);
}

static bool link_cubin(struct draft *draft, struct buf *cubin, struct error *why)
{
    struct cuda_options options;
    struct error difference;
    return read_options(buf_span(&draft->sections.at[SECTION_KEY]), &options, why) &&
           cuda_link(draft->step->device->id, buf_span(&draft->sections.at[SECTION_BINARY]),
                     options, cubin, why) &&
           (draft_would_take(draft, buf_span(cubin), &difference) ||
            fail(why, FAULT_INVALID, "the cubin will not do: %.900s", difference.text));
}

bool step_add_cubin(struct step *step)
{
    struct draft draft = {0};
    struct error why;
    bool done = draft_open(&draft, step);
    struct buf *cubin = &draft.sections.at[SECTION_CUBIN];
    if (done && cubin->size == 0) {
        draft.changed = true;
        if (!take_drivers_cubin(&draft, cubin) && !link_cubin(&draft, cubin, &why)) {
            buf_free(cubin);
            record_set(&draft.sections.at[SECTION_META], "finish-note", span_of(why.text));
            done = why.fault != FAULT_SYSTEM || fail(&step->fault, why.fault, "%s", why.text);
        }
    }
    done = done && draft_commit(&draft);
    draft_free(&draft);
    return done;
}
