#include "backend/pocl/compile.h"

#include <errno.h>

#include "backend/driver.h"
#include "backend/pocl/gather.h"
#include "backend/pocl/private_cache.h"
#include "backend/wanted_variants.h"
#include "base/buf.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "base/span.h"
#include "base/words.h"
#include "cli/tool.h"
#include "flow/build.h"
#include "opencl/shape.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/search.h"
#include "os/self.h"
#include "os/tool/background.h"
#include "os/tool/library.h"
#include "os/tool/signals.h"
#include "serve/serve.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/own_cache.h"

/* ---- Placeholders ----
 *
 * Placeholders keep PoCL from compiling code that nobody wants.
 *
 * Taking a binary makes PoCL compile a generic version of every kernel, and every variant that it
 * is asked for in every kernel, unless the file is in its cache. It loads each file and looks for
 * the kernel's symbol. So a placeholder is a shared object with that symbol and no code.
 *
 * They go only into the private cache of a child process, and must never reach an entry. */

/* A zeroed set is empty. */
struct placeholders {
    struct arena arena;
    name_list paths;
};

static void put_placeholder(struct placeholders *set, const char *path, struct span object)
{
    if (file_exists(path) || !folder_create(path_folder(&set->arena, path), 0700, NULL) ||
        !file_publish(path, object, PUBLISH_IF_ABSENT, NULL))
        return;
    /* PoCL aborts on a file that does not load. */
    if (library_loads(path))
        VEC_PUSH(&set->arena, &set->paths, path);
    else
        file_remove(path);
}

/* Puts a placeholder for each variant in the list of words into every program of the private cache.
 * Where that fails, PoCL compiles the code after all. */
static void placeholders_put(struct placeholders *set, const char *kernel, struct span variants)
{
    struct arena *arena = &set->arena;
    struct buf object = {0};
    library_write_empty(&object, arena_printf(arena, "_pocl_kernel_%s_workgroup", kernel));
    const pocl_spellings spellings = pocl_spellings_of(arena, kernel);
    const name_list programs = private_cache_programs(arena);
    need_memory(!object.failed && !arena->failed);
    for (struct span variant; object.size && span_split(&variants, ' ', &variant);)
        VEC_EACH(program, &programs)
            VEC_EACH(spelling, &spellings)
                put_placeholder(set,
                                arena_printf(arena, "%s/%s/%.*s/%s.so", *program, spelling->folder,
                                             SPAN_ARG(variant), spelling->file),
                                buf_span(&object));
    need_memory(!arena->failed);
    buf_free(&object);
}

/* Empties the set, and leaves the files. */
static void placeholders_leave(struct placeholders *set)
{
    arena_free(&set->arena);
    *set = (struct placeholders){0};
}

static void placeholders_remove(struct placeholders *set)
{
    VEC_EACH(path, &set->paths)
        if (!file_remove(*path) && errno != ENOENT)
            die(EXIT_ENVIRONMENT, "cannot delete %s: %s", *path, strerror(errno));
    placeholders_leave(set);
}

/* ---- Small grids ----
 *
 * Variants for a small grid that need no compiling.
 *
 * The code for a large grid is right for every grid. With a fixed local size and no offset, the
 * only thing more that PoCL tells its compiler about a small grid is a limit on the number of
 * groups. A program that never asks for the size of its grid thus gets the same code for both. */

/* Bitcode has the names of its functions as plain text, those of the built-in ones too. */
static bool may_ask_for_grid_size(struct arena *arena, const char *program)
{
    static const char *const functions[] = {"get_num_groups", "get_global_size",
                                            "get_global_linear_id"};
    struct buf bitcode = {0};
    bool may_ask = !file_read(arena_printf(arena, "%s/" FRONT_END_FILE, program), MAX_SECTION_SIZE,
                              &bitcode, NULL);
    for (size_t i = 0; !may_ask && i < COUNT_OF(functions); i++)
        may_ask = search_bytes(buf_span(&bitcode), span_of(functions[i])) != NULL;
    buf_free(&bitcode);
    return may_ask;
}

static bool copy_file(struct arena *arena, const char *large)
{
    const char *folder = arena_printf(arena, "%s" SHAPE_SMALL_GRID, path_folder(arena, large));
    struct buf code = {0};
    const bool done = file_read(large, MAX_SECTION_SIZE, &code, NULL) &&
                      folder_create(folder, 0700, NULL) &&
                      file_publish(arena_printf(arena, "%s/%s", folder, path_leaf(large)),
                                   buf_span(&code), PUBLISH_IF_ABSENT, NULL);
    buf_free(&code);
    return done;
}

static bool copy_variant(struct arena *arena, name_list programs, struct wanted_variant variant)
{
    if (!span_ends(variant.shape, SHAPE_NO_OFFSET SHAPE_SMALL_GRID))
        return false;
    const struct span large = {variant.shape.data, variant.shape.size - strlen(SHAPE_SMALL_GRID)};
    const char *kernel = arena_printf(arena, "%.*s", SPAN_ARG(variant.kernel));
    bool is_copied = false;
    VEC_EACH(program, &programs) {
        const pocl_files files = pocl_variant_files(arena, *program, kernel, large);
        VEC_EACH(path, &files) {
            if (!copy_file(arena, *path))
                return false;
            is_copied = true;
        }
    }
    return is_copied;
}

/* Within the private cache, makes each such wanted variant as a copy of the one for a large grid,
 * if that is there. The other wanted variants are added to `left`. The cache must hold no
 * placeholder but those for generic code. */
static void small_grid_copy_from_large(struct span wanted_list, struct buf *left)
{
    struct arena arena = {0};
    const name_list all = private_cache_programs(&arena);
    name_list programs = {0};
    VEC_EACH(program, &all)
        if (!may_ask_for_grid_size(&arena, *program))
            VEC_PUSH(&arena, &programs, *program);
    for (struct wanted_variant variant; wanted_next(&wanted_list, &variant);)
        if (!copy_variant(&arena, programs, variant))
            wanted_add(left, variant);
    need_memory(!arena.failed && !left->failed);
    arena_free(&arena);
}

/* ---- Variants ----
 *
 * Having PoCL compile variants of a program that it has just built from source.
 *
 * Taking a binary compiles the variants that POCL_BINARY_SPECIALIZE_WG names. But a process can do
 * that only once for a program, PoCL 3 reads the variable only once, and no process compiles both
 * grid forms of one local size. So a copy of the process takes the binary, one for each grid form
 * that needs compiling (see above). The variants stay behind in the private cache, and the
 * front end has run only once. */

/* PoCL must never see this variable in the child itself. */
#define VARIANTS_VARIABLE "POCL_BINARY_SPECIALIZE_WG"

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

/* Compiles the wanted variants, other than those whose local size is left to the driver. The
 * program must be for a CPU, its kernels must be described in the step's build, and its binary must
 * not have been taken. It returns how the first copy that failed has ended, or zeros. */
static struct command_end pocl_compile_variants(struct step *step, cl_program program,
                                                struct span wanted)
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

/* ---- The step that compiles ---- */

/* Placeholders may only go into a PoCL cache that is this child's own. */
static bool can_use_placeholders(const struct build *build)
{
    return build->plan->targets[0]->compiles_for_cpu && build->plan->is_executable &&
           private_cache_is_used();
}

/* A load leaves the generic code out under the same conditions. */
static bool leaves_generic_out(const struct step *step)
{
    return can_use_placeholders(&step->build) && !pocl_runs_generic_code() &&
           !step->request.second_try;
}

/* Readies the child for a step that builds from source. Call it after driver_plan. */
static void pocl_begin_build(struct step *step)
{
    variable_unset(VARIANTS_VARIABLE);
    if (can_use_placeholders(&step->build))
        private_cache_empty();
}

/* Call it before driver_take. It describes the kernels, and returns false if
 * the binary is not to be taken or the private cache cannot be worked in. With `without_generic`,
 * the binary will hold placeholders instead of generic code. */
static bool pocl_ready_to_take(struct step *step, cl_program program, bool without_generic)
{
    struct build *build = &step->build;
    struct result *result = build->results.at[0];
    if (!program || result->outcome != OUTCOME_MISS)
        return false;
    const struct compilation compilation = driver_compilation(step);
    build_describe(build, &compilation, program);
    if (result->outcome != OUTCOME_MISS || !can_use_placeholders(build))
        return false;

    struct placeholders generic = {0};
    struct cursor cursor = {.rest = buf_span(&result->product.kernels)};
    for (struct span kernel; without_generic && record_next_named(&cursor, "kernel", &kernel);)
        placeholders_put(&generic, record_text(kernel, "name"), span_of(POCL_GENERIC));
    placeholders_leave(&generic);
    return true;
}

/* Variants that the user asks for are compiled at once, so that the entry is stored finished. If
 * that fails, the later steps try again and report it. An application's variants are left to those
 * steps, since its own launches have most likely compiled them. */
static void compile_asked_variants(struct step *step, cl_program program)
{
    const struct span kernels = buf_span(&step->build.results.at[0]->product.kernels);
    struct buf wanted = {0};
    buf_set(&wanted, buf_span(&step->entry.wanted));
    wanted_add_asked(&wanted, kernels, &step->request);
    need_memory(!wanted.failed);
    pocl_compile_variants(step, program, buf_span(&wanted));
    buf_free(&wanted);
}

/* Drops the placeholders from the binary. If its layout is not known, that cannot be done, and a
 * new child must compile the generic code after all. */
static void drop_placeholders(struct step *step)
{
    const struct build *build = &step->build;
    struct result *result = build->results.at[0];
    struct buf *binary = &result->product.binary;
    if (leaves_generic_out(step) && result->outcome == OUTCOME_MISS && binary->size) {
        struct buf light = {0};
        /* This also fails for a program without kernels, which has nothing to drop. */
        if (build->plan->vendor->binary.lighten(buf_span(binary), &light))
            buf_set(binary, buf_span(&light));
        need_memory(!light.failed && !binary->failed);
        buf_free(&light);
        step->reply.start_over = !pocl_archive_is_known(buf_span(binary));
    }
}

/* The application of a job has just run the front end, so the worker need not. Some of PoCL's
 * variables are missing from its own hash, so with any of them set its cache is not relied on. */
static void borrow_front_end(const struct step *step)
{
    const uint64_t slack_ns = 2 * NS_PER_SECOND;
    const struct step_request *request = &step->request;
    const uint64_t compile_ns = step->entry.product.compile_ns;
    if (*request->job && *request->cache && compile_ns && !request->recompiles &&
        !request->has_failed && !device_target(step->device)->has_variables &&
        leaves_generic_out(step))
        private_cache_borrow(request->cache, request->time_ns - slack_ns,
                             request->time_ns + compile_ns + slack_ns);
}

bool pocl_compile(struct step *step)
{
    if (!driver_plan(step))
        return false;
    pocl_begin_build(step);
    borrow_front_end(step);
    if (driver_find(step))
        return driver_end(step);

    cl_program program = driver_build(step);
    if (pocl_ready_to_take(step, program, leaves_generic_out(step)) && !step->request.bounded)
        compile_asked_variants(step, program);
    driver_take(step, program);
    drop_placeholders(step);
    if (!step->reply.start_over)
        driver_store(step);
    return driver_end(step);
}

/* ---- The step that specializes ----
 *
 * The step that has PoCL compile the variants that an entry lacks, and adds them to it. */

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
