#include "backend/mesa/finish.h"

#include "backend/driver/driver.h"
#include "backend/driver/entry_edit.h"
#include "backend/mesa/empty_launch.h"
#include "backend/mesa/scratch_cache.h"
#include "base/record.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "os/clock.h"
#include "store/kernels.h"
#include "vendor/mesa/cache.h"
#include "vendor/mesa/items.h"

enum {
    /* For an application's program, whose kernels it may never launch. */
    MOST_LAUNCH_SECONDS = 20
};

struct span mesa_machine(void)
{
    static struct span machine;
    if (machine.size == 0) {
        struct buf text = {0};
        mesa_write_machine(&text, &(struct digest_memory){0});
        machine = tool_keep(&text);
    }
    return machine;
}

static bool gathers_items(const struct step *step)
{
    return scratch_cache_is_used() &&
           mesa_own_cache.applies_to(step->device->platform_name, step->device->name);
}

/* What the build leaves in Mesa's cache then need not be compiled again for finishing. */
bool mesa_compile(struct step *step)
{
    if (!driver_plan(step))
        return false;
    if (gathers_items(step))
        scratch_cache_give_to(step->build.results.at[0]->key, NULL);
    return driver_run(step);
}

static struct span binary_of(const struct entry_edit *edit)
{
    return buf_span(&edit->sections.at[SECTION_BINARY]);
}

static bool refused(struct entry_edit *edit, cl_int status)
{
    return fail(&edit->step->reply.fault, FAULT_INVALID, "the driver refused the binary: %s (%d)",
                opencl_error_name(status), status);
}

/* Makes every kernel, and describes them in the entry if it has only their names. */
static bool make_kernels(struct entry_edit *edit)
{
    struct buf *kernels = &edit->sections.at[SECTION_KERNELS];
    struct buf made = {0};
    struct buf ordered = {0};
    const cl_int status = entry_edit_describe(edit, binary_of(edit), &made);
    if (status == CL_SUCCESS && kernels_are_undescribed(buf_span(kernels))) {
        /* The kernels stay in the order of the source build, which a binary does not keep. */
        struct cursor cursor = {.rest = buf_span(kernels)};
        for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
            const struct span description =
                kernels_find(buf_span(&made), record_text(kernel, "name"));
            if (description.size)
                record_add(&ordered, "kernel", description);
        }
        buf_set(kernels, tool_keep(&ordered));
        edit->changed = true;
    }
    buf_free(&made);
    return status == CL_SUCCESS || refused(edit, status);
}

/* Later versions compile the kernels when they are given the binary, and ask their cache for them
 * again in the build. Unless they are there by then, they are compiled twice. */
static bool make_nir(struct entry_edit *edit)
{
    struct step *step = edit->step;
    cl_device_id id = step->device->id;
    const struct span binary = binary_of(edit);
    cl_int status = CL_SUCCESS;
    if (!scratch_cache_give_to(step->entry.key, &step->reply.fault) ||
        !scratch_cache_settle(&step->reply.fault))
        return false;
    program_release(program_load_object(step_context(step), NULL, (struct device_list){&id, 1},
                                        &binary, &status));
    return scratch_cache_settle(&step->reply.fault) && make_kernels(edit);
}

/* Stores the entry with what Mesa's cache holds now, after the first `others` bytes of its sets. */
static bool store_set(struct entry_edit *edit, size_t others, bool has_code, const char *note)
{
    struct buf *section = &edit->sections.at[SECTION_DRIVER_CACHE];
    struct buf set = {0};
    if (!scratch_cache_settle(&edit->step->reply.fault))
        return false;
    record_add(&set, "machine", mesa_machine());
    const bool has_items = scratch_cache_gather(&set) > 0;
    record_add_number(&set, "has-code", has_items && has_code);
    record_add_text(&set, "note", has_items ? note : "Mesa has cached nothing for the program");
    buf_resize(section, others);
    record_add_buf(section, "set", &set);
    buf_free(&set);
    edit->changed = true;
    const bool done = entry_edit_commit(edit);
    edit->started_ns = clock_ns();
    return done;
}

/* Returns the number of kernels that now have their machine code, and says what is left out. */
static size_t launch_kernels(struct entry_edit *edit, cl_command_queue queue, cl_program program,
                             const char **note)
{
    const uint64_t start_ns = clock_ns();
    size_t launched = 0;
    size_t passed_over = 0;
    for (int with_offset = 0; with_offset <= 1; with_offset++) {
        struct cursor cursor = {.rest = buf_span(&edit->sections.at[SECTION_KERNELS])};
        for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
            if (edit->step->request.bounded &&
                clock_ns() - start_ns > MOST_LAUNCH_SECONDS * NS_PER_SECOND) {
                *note = tool_printf("the worker stopped making machine code after %d s",
                                    MOST_LAUNCH_SECONDS);
                return launched;
            }
            const bool done = empty_launch(queue, program, kernel, with_offset);
            launched += done && !with_offset;
            passed_over += !done && !with_offset;
        }
        /* Where both launches have the same code, the second is to find it. */
        scratch_cache_settle(NULL);
    }
    *note = passed_over ? tool_printf("there is no machine code for %s with images or samplers",
                                      plural(passed_over, "kernel", "kernels"))
                        : "";
    return launched;
}

/* Mesa names the machine code after the NIR, so that must come from its cache as on a hit. */
static bool add_machine_code(struct entry_edit *edit, size_t others)
{
    cl_int status = CL_SUCCESS;
    const char *note = "";
    cl_program program = entry_edit_load(edit, binary_of(edit), &status);
    cl_command_queue queue =
        program ? clCreateCommandQueue(step_context(edit->step), edit->step->device->id, 0, &status)
                : NULL;
    const size_t launched = queue ? launch_kernels(edit, queue, program, &note) : 0;
    if (queue)
        clReleaseCommandQueue(queue);
    program_release(program);
    return queue ? store_set(edit, others, launched > 0, note) : refused(edit, status);
}

/* The NIR is stored first, so that it is kept if the code generator crashes or hangs. */
static bool add_set(struct entry_edit *edit)
{
    const size_t others = edit->sections.at[SECTION_DRIVER_CACHE].size;
    const bool launches = empty_launch_is_safe(device_target(edit->step->device)->driver_version);
    return make_nir(edit) &&
           store_set(edit, others, false,
                     launches ? "making the machine code did not come to an end"
                              : "clcc does not know how to get this Mesa's machine code") &&
           (!launches || add_machine_code(edit, others));
}

bool mesa_finish(struct step *step)
{
    struct entry_edit edit = {0};
    const struct buf *at = edit.sections.at;
    bool done = entry_edit_open(&edit, step);
    if (done && gathers_items(step) &&
        mesa_set_is_wanted(buf_span(&at[SECTION_DRIVER_CACHE]), mesa_machine()))
        done = add_set(&edit);
    else if (done)
        done = (!kernels_are_undescribed(buf_span(&at[SECTION_KERNELS])) || make_kernels(&edit)) &&
               entry_edit_commit(&edit);
    entry_edit_free(&edit);
    return done;
}
