#include "backend/entry_edit.h"

#include "base/record.h"
#include "catalog/catalog.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/describe.h"
#include "jobs/queue.h"
#include "os/clock.h"
#include "store/kernels.h"

bool entry_edit_read(struct entry_edit *edit, struct step *step)
{
    edit->step = step;
    edit->started_ns = edit->started_ns ? edit->started_ns : clock_ns();
    return catalog_read_entry(step->entry.key, &edit->sections) ||
           fail(&step->reply.fault, FAULT_ABSENT, "the entry is gone or damaged");
}

bool entry_edit_open(struct entry_edit *edit, struct step *step)
{
    struct cause unused;
    if (cache_can_store(tool_cache(), &unused)) {
        edit->lock = jobs_lock_entry(tool_cache_dir(), step->entry.key);
        edit->has_lock = edit->lock >= 0;
    }
    return entry_edit_read(edit, step);
}

cl_program entry_edit_load(const struct entry_edit *edit, struct span binary, cl_int *status)
{
    /* Only flags matter to a load, and the key has them without the paths and macros. */
    struct buf options = {0};
    struct cursor cursor = {.rest = buf_span(&edit->sections.at[SECTION_KEY])};
    for (struct span option; record_next_named(&cursor, "option", &option);)
        if (!span_matches(option, NAME_LIST("-D*", "-U*", "-I*", "-include*")) &&
            span_trim(option).size)
            buf_printf(&options, "%s%s", options.size ? " " : "", option.data);
    cl_device_id id = edit->step->device->id;
    return program_load(step_context(edit->step),
                        &device_target(edit->step->device)->vendor->binary.load, ONE_DEVICE(id),
                        &binary, tool_keep(&options).data, status);
}

cl_int entry_edit_describe(const struct entry_edit *edit, struct span binary, struct buf *kernels)
{
    cl_int status = CL_SUCCESS;
    const struct device *device = edit->step->device;
    cl_program program = entry_edit_load(edit, binary, &status);
    if (program)
        kernels_describe(kernels, &(struct built_program){
                                      step_context(edit->step), program, device->id, device->id,
                                      device_target(device)->vendor, .binary = span_of("")});
    program_release(program);
    need_memory(!kernels->failed);
    return status;
}

/* NVIDIA's driver pads a kernel's local memory to its next alignment, and its linker does not. */
static bool same_field(struct field a, struct field b)
{
    enum {
        MOST_PADDING = 128
    };
    uint64_t before = 0;
    uint64_t after = 0;
    return span_equal(a.name, b.name) &&
           (span_equal(a.value, b.value) ||
            (span_is(a.name, "local-memory") && parse_number(a.value, &before) &&
             parse_number(b.value, &after) && before - after <= MOST_PADDING));
}

static bool same_kernels(struct span before, struct span after, struct error *why)
{
    struct cursor kernels = {.rest = before};
    for (struct span kernel; record_next_named(&kernels, "kernel", &kernel);) {
        const char *name = record_text(kernel, "name");
        struct cursor old = {.rest = kernel};
        struct cursor new = {.rest = kernels_find(after, name)};
        if (new.rest.size == 0)
            return fail(why, FAULT_INVALID, "it lacks the kernel %s", name);
        for (struct field a, b; record_next(&old, &a);)
            if (!record_next(&new, &b) || !same_field(a, b))
                return fail(why, FAULT_INVALID, "it changes the %.*s of the kernel %s",
                            SPAN_ARG(a.name), name);
    }
    return kernels_summarize(before, NULL) == kernels_summarize(after, NULL) ||
           fail(why, FAULT_INVALID, "it has more kernels");
}

bool entry_edit_would_take(const struct entry_edit *edit, struct span candidate, struct error *why)
{
    struct buf before = {0};
    struct buf after = {0};
    cl_int status =
        entry_edit_describe(edit, buf_span(&edit->sections.at[SECTION_BINARY]), &before);
    if (status == CL_SUCCESS)
        status = entry_edit_describe(edit, candidate, &after);
    const bool same =
        status == CL_SUCCESS
            ? same_kernels(buf_span(&before), buf_span(&after), why)
            : fail(why, opencl_error_is_passing(status) ? FAULT_SYSTEM : FAULT_INVALID,
                   "the driver refused it: %s (%d)", opencl_error_name(status), status);
    buf_free(&before);
    buf_free(&after);
    return same;
}

bool entry_edit_commit(struct entry_edit *edit)
{
    struct step *step = edit->step;
    struct product *product = &step->entry.product;
    struct buf *meta = &edit->sections.at[SECTION_META];
    buf_set(&product->kernels, buf_span(&edit->sections.at[SECTION_KERNELS]));
    kernels_summarize(buf_span(&product->kernels), &product->local_sizes);
    if (!edit->changed)
        return true;

    product->finish_ns = record_number(buf_span(meta), "finish-ns") + clock_ns() - edit->started_ns;
    record_set(meta, "finish-ns",
               span_of(tool_printf("%llu", (unsigned long long)product->finish_ns)));
    record_set(meta, "local-sizes", buf_span(&product->local_sizes));
    const struct entry_content content = sections_content(&edit->sections, step->entry.key);
    for (enum section i = 0; i < SECTION_COUNT; i++)
        need_memory(!edit->sections.at[i].failed);
    struct cause cause;
    return step_is_wanted(step) &&
           (cache_can_store(tool_cache(), &cause) ||
            fail(&step->reply.fault, FAULT_SYSTEM, "%s", cause.text)) &&
           cache_put(tool_cache(), &content, ITEM_ENTRY, PUBLISH_REPLACE, &step->reply.fault);
}

void entry_edit_free(struct entry_edit *edit)
{
    if (edit->has_lock)
        file_close(edit->lock);
    sections_free(&edit->sections);
}
