#include "layer/drivers.h"

#include "base/path.h"
#include "layer/dispatch.h"
#include "opencl/variables.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/library_access.h"
#include "os/loaded.h"
#include "os/self.h"

/* The one function that every driver exports. */
#define DRIVER_ENTRY "clGetExtensionFunctionAddress"
typedef void *(CL_API_CALL *driver_entry)(const char *name);

static void take_over(struct arena *arena, driver_entry entry, const cl_icd_dispatch *own)
{
    const clIcdGetPlatformIDsKHR_fn list =
        entry ? (clIcdGetPlatformIDsKHR_fn)entry("clIcdGetPlatformIDsKHR") : NULL;
    cl_uint count = 0;
    if (!list || list(0, NULL, &count) != CL_SUCCESS || count == 0)
        return;
    cl_platform_id *platforms = arena_alloc(arena, count * sizeof(cl_platform_id));
    if (platforms && list(count, platforms, NULL) == CL_SUCCESS)
        for (cl_uint i = 0; i < count; i++)
            dispatch_take_over(platforms[i], own);
}

/* The loader has opened the drivers before the layer. The copy of the list may be out of date, so
 * none of those is loaded on its word. */
static void take_over_listed(struct arena *arena, const char *variable, const void *loader,
                             const cl_icd_dispatch *own)
{
    struct span list = span_of(variable_get(variable));
    bool is_ahead = false;
    for (struct span item; span_split(&list, ':', &item);) {
        const char *name = arena_copy(arena, item);
        if (listed_layer(name).size)
            is_ahead = true;
        else if (*name && is_ahead)
            take_over(arena, (driver_entry)library_function(loader, name, DRIVER_ENTRY), own);
        else if (*name)
            take_over(arena, (driver_entry)library_function_if_loaded(name, DRIVER_ENTRY), own);
    }
}

static void take_over_folder(struct arena *arena, const void *loader, const cl_icd_dispatch *own)
{
    const char *chosen = variable_get(VENDORS_VARIABLE);
    const char *folder = chosen ? chosen : VENDORS_FOLDER;
    name_list files = {0};
    folder_list(folder, arena, &files);
    VEC_EACH(file, &files) {
        struct buf content = {0};
        if (span_ends(span_of(*file), ".icd") &&
            file_read(path_join(arena, folder, span_of(*file)), 4096, &content, NULL)) {
            const char *name = arena_copy(arena, span_trim(buf_span(&content)));
            if (*name && !listed_layer(name).size)
                take_over(arena, (driver_entry)library_function(loader, name, DRIVER_ENTRY), own);
        }
        buf_free(&content);
    }
}

void take_over_drivers(const void *loader, const cl_icd_dispatch *own)
{
    struct arena arena = {0};
    take_over_listed(&arena, DRIVERS_VARIABLE, loader, own);
    take_over_listed(&arena, DRIVERS_COPY_VARIABLE, loader, own);
    take_over_folder(&arena, loader, own);
    arena_free(&arena);
}

void restore_driver_list(void)
{
    struct arena arena = {0};
    const char *left = variable_get(DRIVERS_VARIABLE);
    const char *copy = variable_get(DRIVERS_COPY_VARIABLE);
    const char *own = loaded_path_at((const void *)restore_driver_list);
    struct span first = span_of(left);
    /* If the layer is all that is left, the first driver came after it. */
    if (listed_layer(left).size) {
        const bool follows = copy && span_equal(span_until(copy, ':'), first) && copy[first.size];
        first = follows ? span_until(copy + first.size + 1, ':') : span_of("");
    }
    if (own && first.size && !strchr(left, ':')) {
        const char *list = arena_printf(&arena, "%.*s:%s", SPAN_ARG(first), own);
        if (!arena.failed)
            variable_set(DRIVERS_VARIABLE, list);
    }
    arena_free(&arena);
}
