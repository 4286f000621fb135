#include "machine/loader.h"

#include "cli/tool.h"
#include "opencl/calls.h"
#include "opencl/variables.h"
#include "os/file.h"
#include "os/loaded.h"
#include "os/search.h"
#include "os/tool/library.h"

const char *loader_path(void)
{
    loaded_libraries libraries = {0};
    loaded_closure((uintptr_t)opencl.clGetPlatformIDs, &tool.arena, &libraries);
    return libraries.count ? libraries.at[0].path : "libOpenCL.so.1";
}

/* A loader has no call that tells what it supports. But its file holds the names of the variables
 * that it reads. */
enum way_in loader_way_in(const char *path)
{
    struct buf content = {0};
    enum way_in way = WAY_NONE;
    if (file_read(path, (size_t)16 << 20, &content, NULL)) {
        if (search_bytes(buf_span(&content), span_of(LAYERS_VARIABLE)))
            way = WAY_AS_LAYER;
        else if (search_bytes(buf_span(&content), span_of(DRIVERS_VARIABLE)))
            way = WAY_AS_DRIVER;
    }
    buf_free(&content);
    return way;
}

const char *find_loader_with_layers(struct error *error)
{
    const name_list folders = library_search_folders(&tool.arena);
    VEC_EACH(folder, &folders) {
        const char *path = tool_printf("%s/libOpenCL.so.1", *folder);
        if (path[0] == '/' && !span_has_any(span_of(path), ": ") &&
            loader_way_in(path) == WAY_AS_LAYER)
            return path;
    }
    fail(error, FAULT_ABSENT,
         "no loader that does was found; install ocl-icd 2.3 or later, or " OLD_LOADER_CURE);
    return NULL;
}
