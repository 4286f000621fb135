#include "driver/pocl_cache.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/record.h"
#include "base/words.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

bool pocl_cache_is_off(const char *value)
{
    return value && value[0] != '1';
}

/* The header is "poclbin\0", u64 device, u32 version, u32 kernels, u64 flags, u32 root entries,
 * and the folder's name in a field of at least 41 bytes. */
struct span pocl_folder_field(struct span binary)
{
    enum {
        FIRST_KNOWN_VERSION = 9,
        LAST_KNOWN_VERSION = 11,
        NAME_SIZE = 41
    };
    struct cursor header = {.rest = binary};
    const bool has_magic = span_equal(cursor_bytes(&header, 8), (struct span){"poclbin", 8});
    cursor_bytes(&header, 8);
    const uint64_t version = cursor_number(&header, 4);
    cursor_bytes(&header, 4 + 8 + 4);
    const struct span name = cursor_bytes(&header, NAME_SIZE);
    return header.failed || !has_magic || version < FIRST_KNOWN_VERSION ||
                   version > LAST_KNOWN_VERSION ||
                   (name.data[2] != '/' && !span_starts(name, "_UNCACHED_"))
               ? span_of("")
               : name;
}

static const char *top_folder(struct arena *arena)
{
    const char *own = getenv("POCL_CACHE_DIR");
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own)
        return own;
    if (xdg && *xdg)
        return arena_printf(arena, "%s/pocl/kcache", xdg);
    return home ? arena_printf(arena, "%s/.cache/pocl/kcache", home) : NULL;
}

const char *pocl_cache_folder(struct arena *arena, struct span binary)
{
    const char *name = arena_copy(arena, pocl_folder_field(binary));
    const char *top = top_folder(arena);
    if (!*name || name[strspn(name, NAME_LETTERS "/")] || !top ||
        pocl_cache_is_off(getenv("POCL_KERNEL_CACHE")))
        return NULL;
    const char *folder = arena_printf(arena, "%s/%s", top, name);
    return arena->failed ? NULL : folder;
}

const char *pocl_variant_path(struct arena *arena, const char *folder, const char *kernel,
                              struct span variant)
{
    return arena_printf(arena, "%s/%s/%.*s/%s.so", folder, kernel, SPAN_ARG(variant), kernel);
}

void pocl_cache_extras(const char *folder, struct span kernel, struct buf *variants)
{
    struct arena arena = {0};
    const char *name = record_text(kernel, "name");
    const struct span known = record_get(kernel, "variants");
    DIR *files = opendir(arena_printf(&arena, "%s/%s", folder, name));
    buf_resize(variants, 0);
    for (const struct dirent *file; files && (file = readdir(files));) {
        const struct span variant = span_of(file->d_name);
        if (is_digit(file->d_name[0]) && file->d_name[0] != '0' && !words_hold(known, variant) &&
            strspn(file->d_name, NAME_LETTERS) == variant.size &&
            access(pocl_variant_path(&arena, folder, name, variant), R_OK) == 0)
            words_add(variants, variant);
    }
    if (files)
        closedir(files);
    arena_free(&arena);
}
