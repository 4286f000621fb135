/* On older Mesa, making a kernel compiles it, so an application's miss records only the kernels'
 * names. Finishing describes them. */
#include <stdlib.h>

#include "backend/backend.h"
#include "backend/driver.h"
#include "backend/entry_edit.h"
#include "base/cursor.h"
#include "base/record.h"
#include "cli/tool.h"
#include "pool/pool.h"
#include "store/kernels.h"

/* Makes every kernel, and describes them in the order of the source build, which a binary does not
 * keep. */
static bool describe_kernels(struct entry_edit *edit)
{
    struct buf *kernels = &edit->sections.at[SECTION_KERNELS];
    struct buf made = {0};
    struct buf ordered = {0};
    const cl_int status =
        entry_edit_describe(edit, buf_span(&edit->sections.at[SECTION_BINARY]), &made);
    struct cursor cursor = {.rest = buf_span(kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const struct span description = kernels_find(buf_span(&made), record_text(kernel, "name"));
        if (description.size)
            record_add(&ordered, "kernel", description);
    }
    buf_set(kernels, tool_keep(&ordered));
    buf_free(&made);
    edit->changed = true;
    return status == CL_SUCCESS ||
           fail(&edit->step->reply.fault, FAULT_INVALID, "the driver refused the binary: %s (%d)",
                opencl_error_name(status), status);
}

static bool finish(struct step *step)
{
    struct entry_edit edit = {0};
    const bool done = entry_edit_open(&edit, step) &&
                      (!kernels_are_undescribed(buf_span(&edit.sections.at[SECTION_KERNELS])) ||
                       describe_kernels(&edit)) &&
                      entry_edit_commit(&edit);
    entry_edit_free(&edit);
    return done;
}

static struct finish_level finish_level(const struct stored *stored, struct span kernels)
{
    (void)stored, (void)kernels;
    return (struct finish_level){"binary", "no: the driver compiles its binary further at each "
                                           "load, unless its own cache has the result"};
}

static bool diagnose(const struct platform *platform, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){
        ": RUSTICL_ENABLE is not set",
        "set RUSTICL_ENABLE=llvmpipe for the CPU, or to your GPU's Mesa driver (iris, radeonsi)",
        false};
    return strcmp(platform->name, "rusticl") == 0 && span_of(getenv("RUSTICL_ENABLE")).size == 0;
}

const struct backend backend_mesa = {
    .vendor = "mesa",
    .scratch_variables = NAME_LIST("MESA_SHADER_CACHE_DIR=" CHILD_SCRATCH),
    .finish_level = finish_level,
    .diagnose = diagnose,
    .compile = driver_compile,
    .finish = finish,
};

/* ---- Looking inside ----
 *
 * Rusticl's binary is a header and SPIR-V. Its machine code is made at each load. */

/* Later releases put a magic word before the header, and the device's name after it. */
static struct span intermediate(struct span binary)
{
    const bool has_name = span_starts(binary, "rusticl");
    struct cursor cursor = {.rest = binary};
    cursor_bytes(&cursor, has_name ? 12 : 4);
    const uint64_t name_size = has_name ? cursor_number(&cursor, 4) : 0;
    const uint64_t size = cursor_number(&cursor, 4);
    cursor_bytes(&cursor, 4 + name_size);
    return cursor_bytes(&cursor, size);
}

const struct inspector inspector_mesa = {"mesa", .intermediate = intermediate};
