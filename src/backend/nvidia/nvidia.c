/* NVIDIA's binary is PTX, which the driver assembles at each load. An entry is finished by adding a
 * cubin, which is machine code. That is the driver's own cubin if it can be had, and otherwise one
 * from libcuda's linker. It is not documented that the driver loads either, so the cubin is tested
 * first, and the PTX stays in the entry. */

#include "backend/driver/driver.h"
#include "backend/driver/entry_edit.h"
#include "backend/nvidia/cuda.h"
#include "backend/nvidia/driver_cubin.h"
#include "backend/nvidia/gpu_memory.h"
#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "pool/pool.h"

static bool take_number(struct span option, const char *name, int32_t *value)
{
    uint64_t number = 0;
    if (!span_starts(option, name) || !parse_number(span_after(option, strlen(name)), &number) ||
        number > INT32_MAX)
        return false;
    *value = (int32_t)number;
    return true;
}

/* Returns false for an option that steers the driver's assembler in a way that the linker cannot
 * copy. */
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

#define PRIVATE_CACHE CHILD_SCRATCH "/."

/* The entry that this child has last had the driver compile for. */
static struct {
    struct digest key;
    bool follows_others; /* the driver's cache held files by then */
} latest;

static void turn_to(struct digest key)
{
    latest.key = key;
    latest.follows_others = driver_cubin_pass_over(PRIVATE_CACHE);
}

static bool compile(struct step *step)
{
    turn_to(step->entry.key);
    return driver_compile(step);
}

/* If this child has just built the source, the cubin is there already. */
static bool find_drivers_cubin(struct entry_edit *edit, struct buf *cubin)
{
    const struct span ptx = buf_span(&edit->sections.at[SECTION_BINARY]);
    cl_int status = CL_SUCCESS;
    if (!digest_equal(latest.key, edit->step->entry.key))
        turn_to(edit->step->entry.key);
    else if (driver_cubin_find(PRIVATE_CACHE, ptx, cubin))
        return true;
    program_release(entry_edit_load(edit, ptx, &status));
    return status == CL_SUCCESS && driver_cubin_find(PRIVATE_CACHE, ptx, cubin);
}

static bool link_cubin(struct entry_edit *edit, struct buf *cubin, struct error *why)
{
    struct cuda_options options;
    struct error difference;
    return read_options(buf_span(&edit->sections.at[SECTION_KEY]), &options, why) &&
           cuda_link(edit->step->device->id, buf_span(&edit->sections.at[SECTION_BINARY]), options,
                     cubin, why) &&
           (entry_edit_would_take(edit, buf_span(cubin), &difference) ||
            fail(why, difference.fault, "the cubin will not do: %.900s", difference.text));
}

/* Returns false if the entry is to stay as it is. */
static bool make_cubin(struct entry_edit *edit, struct buf *cubin)
{
    struct step *step = edit->step;
    const struct target *target = device_target(step->device);
    struct error why;
    if (*target->aim && strcmp(target->aim, target->architecture) != 0) {
        record_set(&edit->sections.at[SECTION_META], "finish-note",
                   span_of("only a GPU of that architecture can test a cubin"));
        return true;
    }
    const bool found = find_drivers_cubin(edit, cubin);
    /* The driver writes no new file for PTX that an earlier program has had too. */
    step->reply.start_over = !found && latest.follows_others && !step->request.second_try;
    if (step->reply.start_over)
        return false;
    if ((found && entry_edit_would_take(edit, buf_span(cubin), NULL)) ||
        link_cubin(edit, cubin, &why))
        return true;
    buf_free(cubin);
    record_set(&edit->sections.at[SECTION_META], "finish-note", span_of(why.text));
    return why.fault != FAULT_SYSTEM || fail(&step->reply.fault, why.fault, "%s", why.text);
}

static bool add_cubin(struct step *step)
{
    struct entry_edit edit = {0};
    bool done = entry_edit_open(&edit, step);
    struct buf *cubin = &edit.sections.at[SECTION_MACHINE_CODE];
    edit.changed = done && cubin->size == 0;
    if (edit.changed)
        done = make_cubin(&edit, cubin);
    done = done && entry_edit_commit(&edit);
    entry_edit_free(&edit);
    return done;
}

static void prepare(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs)
{
    (void)entry;
    (void)environment;
    needs->scratch = true;
    needs->alone = request->second_try;
    /* A child launches nothing. With one connection to the GPU, its context is made in half the
     * time. */
    environment_add(&needs->variables, "CUDA_DEVICE_MAX_CONNECTIONS", "1");
    environment_add(&needs->variables, "CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1");
    environment_add(&needs->variables, "CUDA_CACHE_DISABLE", "0");
    environment_add(&needs->variables, "CUDA_CACHE_MAXSIZE", "4294967296");
}

static struct finish_level finish_level(const struct stored *stored, struct span kernels)
{
    const char *note = stored->meta.finish_note;
    (void)kernels;
    if (stored->has_machine_code)
        return (struct finish_level){"cubin",
                                     "a cubin, which needs no compiler; the PTX is kept too"};
    return (struct finish_level){
        "ptx",
        tool_printf("no: PTX, which the driver assembles at load%s%s", *note ? "; " : "", note)};
}

const struct backend backend_nvidia = {
    .vendor = "nvidia",
    .scratch_variables = NAME_LIST("CUDA_CACHE_PATH=" PRIVATE_CACHE),
    .prepare = prepare,
    .count_contexts = gpu_count_contexts,
    .finish_level = finish_level,
    .is_exclusive = cuda_is_exclusive,
    .compile = compile,
    .finish = add_cubin,
};
