#include "backend/pocl/small_grid.h"

#include "backend/pocl/private_cache.h"
#include "backend/wanted_variants.h"
#include "base/limits.h"
#include "base/path.h"
#include "cli/tool.h"
#include "opencl/shape.h"
#include "os/file.h"
#include "os/search.h"
#include "vendor/pocl/cache.h"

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

void small_grid_copy_from_large(struct span wanted_list, struct buf *left)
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
