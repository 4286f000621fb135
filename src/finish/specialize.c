/* The step that has PoCL compile the variants of one grid form, in a driver cache of the task's
 * own. POCL_BINARY_SPECIALIZE_WG names them, and taking the binary of a source build makes them. */
#include <unistd.h>

#include "base/path.h"
#include "base/record.h"
#include "base/words.h"
#include "driver/pocl_archive.h"
#include "driver/pocl_cache.h"
#include "driver/program.h"
#include "driver/variants.h"
#include "finish/graft.h"
#include "tool.h"

/* Splits the request's wishes into this step's and the rest. */
static void split_wishes(const struct step *step, struct buf *now, struct buf *later)
{
    const bool small_grids = record_number(step->request, "small-grids") != 0;
    struct span wishes = record_get(step->request, "wishes");
    for (struct wish wish; wishes_next(&wishes, &wish);)
        wishes_add(span_ends(wish.shape, SHAPE_SMALL_GRID) == small_grids ? now : later, wish);
}

/* PoCL compiles each named variant for every kernel, unless its file is there. So the entry is
 * unpacked, and the kernel's generic code stands in for each that is not wanted. Only wanted ones
 * are ever read back. If the source build picks another folder, this merely saves no time. */
static void prepare_folder(const struct draft *draft, struct span wishes)
{
    const struct span binary = buf_span(&draft->sections.at[SECTION_BINARY]);
    const char *folder = pocl_cache_folder(&tool.arena, binary);
    cl_int status = CL_SUCCESS;
    if (!folder || !pocl_archive_is_known(binary))
        return;
    program_release(draft_load(draft, binary, &status));

    struct cursor cursor = {.rest = buf_span(&draft->sections.at[SECTION_KERNELS])};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        struct arena arena = {0};
        struct buf unwanted = {0};
        struct buf wanted = {0};
        const char *name = record_text(kernel, "name");
        struct span rest = wishes;
        for (struct wish wish; wishes_next(&rest, &wish);)
            words_add(span_is(wish.kernel, name) ? &wanted : &unwanted, wish.shape);
        need_memory(!wanted.failed);
        rest = buf_span(&unwanted);
        for (struct span variant; span_split(&rest, ' ', &variant);) {
            const char *path = pocl_variant_path(&arena, folder, name, variant);
            if (!words_hold(buf_span(&wanted), variant) &&
                folder_create(path_folder(&arena, path), 0700, NULL) &&
                link(pocl_variant_path(&arena, folder, name, span_of("0-0-0")), path) != 0)
                continue; /* it gets compiled, then */
        }
        buf_free(&unwanted);
        buf_free(&wanted);
        arena_free(&arena);
    }
}

static bool compile(struct step *step, struct build *build)
{
    struct result *result = build->results.at[0];
    const struct device_list devices = {&result->device, 1};
    cl_int status = CL_SUCCESS;
    result->outcome = OUTCOME_MISS;
    cl_program program = build_compile(build, step_context(step), devices, &status);
    if (program && step_is_wanted(step))
        build_take(build, step_context(step), program, devices, true);
    program_release(program);
    return step_is_wanted(step) &&
           ((result->outcome == OUTCOME_MISS && scan_unchanged(&build->scan, &result->cause)) ||
            fail(&step->fault, FAULT_INVALID, "%s", result->cause.text));
}

/* For a layout that is not known: the new binary as it is, if nothing is lost by that. */
static void replace_binary(struct draft *draft, const struct result *result)
{
    struct buf present = {0};
    struct cursor cursor = {.rest = buf_span(&draft->sections.at[SECTION_KERNELS])};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        struct span variants = record_get(kernel, "variants");
        for (struct span variant; span_split(&variants, ' ', &variant);)
            wishes_add(&present, (struct wish){record_get(kernel, "name"), variant});
    }
    if (wishes_any_open(tool_keep(&present), buf_span(&result->kernels)))
        return;
    buf_set(&draft->sections.at[SECTION_BINARY], buf_span(&result->binary));
    graft_refresh(draft);
}

static bool add_variants(struct draft *draft, const struct result *result, struct span wishes)
{
    /* Anew, since another process may have improved the entry meanwhile. */
    if (!draft_open(draft, draft->step))
        return false;
    graft_refresh(draft);
    if (!pocl_archive_is_known(buf_span(&draft->sections.at[SECTION_BINARY])))
        replace_binary(draft, result);
    else if (!graft_from(draft, pocl_cache_folder(&tool.arena, buf_span(&result->binary)), wishes,
                         false))
        return false;
    for (struct wish wish; wishes_next(&wishes, &wish);)
        if (!graft_has(draft, wish))
            graft_mark(draft, wish);
    return draft_commit(draft);
}

bool step_specialize(struct step *step)
{
    struct draft draft = {0};
    struct build build = {0};
    struct buf now = {0};
    struct buf later = {0};
    split_wishes(step, &now, &later);
    bool done = draft_open(&draft, step) && step_plan(step, &build);
    if (done) {
        prepare_folder(&draft, buf_span(&now));
        done = compile(step, &build) && add_variants(&draft, build.results.at[0], buf_span(&now));
    }
    record_add_buf(step->reply, "wishes", &later);
    buf_free(&now);
    buf_free(&later);
    build_free(&build);
    draft_free(&draft);
    return done;
}
