/* The step that has PoCL compile the variants that an entry lacks, and adds them to it. */
#include "backend/pocl/add_variants.h"
#include "backend/pocl/compile.h"
#include "backend/pocl/compile_variants.h"
#include "backend/pocl/private_cache.h"
#include "backend/pocl/steps.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/build.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/cache.h"

struct specializer {
    struct entry_edit edit;
    struct buf wanted;
    bool is_known; /* the layout of the entry's binary */
};

static bool compile_wanted(const struct specializer *specializer, cl_program program)
{
    struct step *step = specializer->edit.step;
    struct command_end end = {0};
    if (pocl_ready_to_take(step, program, specializer->is_known))
        end = pocl_compile_variants(step, program, buf_span(&specializer->wanted));
    /* The pool learns of a crash in the copy as it does of any other. */
    if (end.signal)
        signal_end_process(end.signal);
    return end.status == 0 ||
           fail(&step->reply.fault, FAULT_SYSTEM, "the driver could not compile the variants");
}

/* The entry is unpacked first, which saves PoCL's front end and keeps the variants that it has. A
 * binary of an unknown layout is stored whole, so it must hold no placeholder. */
static bool compile(struct specializer *specializer)
{
    struct step *step = specializer->edit.step;
    const struct span binary = buf_span(&specializer->edit.sections.at[SECTION_BINARY]);
    cl_int status = CL_SUCCESS;
    specializer->is_known = pocl_archive_is_known(binary);
    pocl_begin_build(step);
    program_release(entry_edit_load(&specializer->edit, binary, &status));
    cl_program program = driver_build(step);
    if (compile_wanted(specializer, program))
        driver_take(step, program);
    else
        program_release(program);
    const struct result *result = step->build.results.at[0];
    return step->reply.fault.fault == FAULT_NONE && step_is_wanted(step) &&
           (result->outcome == OUTCOME_MISS ||
            fail(&step->reply.fault, FAULT_INVALID, "%s", result->cause.text));
}

/* A binary whose layout is not known cannot be added to. The new one takes its place, if that
 * loses no variant. */
static void replace_binary(struct entry_edit *edit, const struct product *made)
{
    if (pocl_archive_is_known(buf_span(&made->binary)))
        return; /* it may hold placeholders */
    struct buf present = {0};
    struct cursor cursor = {.rest = buf_span(&edit->sections.at[SECTION_KERNELS])};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        struct span variants = record_get(kernel, "variants");
        for (struct span variant; span_split(&variants, ' ', &variant);)
            wanted_add(&present, (struct wanted_variant){record_get(kernel, "name"), variant});
    }
    if (wanted_any_open(tool_keep(&present), buf_span(&made->kernels)))
        return;
    buf_set(&edit->sections.at[SECTION_BINARY], buf_span(&made->binary));
    variants_refresh(edit);
}

static bool add_variants(struct entry_edit *edit, const struct product *made,
                         struct span wanted_list)
{
    /* The entry is read again, since another process may have improved it meanwhile. */
    if (!entry_edit_open(edit, edit->step))
        return false;
    variants_refresh(edit);
    if (!pocl_archive_is_known(buf_span(&edit->sections.at[SECTION_BINARY])))
        replace_binary(edit, made);
    else if (!variants_add_from(
                 edit, pocl_cache_folder(&tool.arena, CHILD_POCL_CACHE, buf_span(&made->binary)),
                 wanted_list, false))
        return false;
    for (struct wanted_variant wanted; wanted_next(&wanted_list, &wanted);)
        if (!variants_include(edit, wanted))
            variants_note_tried(edit, wanted);
    return entry_edit_commit(edit);
}

bool pocl_specialize(struct step *step)
{
    struct specializer specializer = {.wanted = step->entry.wanted};
    step->entry.wanted = (struct buf){0};
    bool done = entry_edit_read(&specializer.edit, step) && driver_plan(step);
    if (done)
        done = compile(&specializer);
    if (done)
        done = add_variants(&specializer.edit, &step->build.results.at[0]->product,
                            buf_span(&specializer.wanted));
    buf_free(&specializer.wanted);
    entry_edit_free(&specializer.edit);
    return done;
}
