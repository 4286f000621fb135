#include "loader.h"

#include "base/file.h"
#include "driver/loaded.h"
#include "driver/opencl.h"
#include "tool.h"

const char *loader_path(void)
{
    loaded_libraries libraries = {0};
    loaded_closure((uintptr_t)opencl.clGetPlatformIDs, &tool.arena, &libraries);
    return libraries.count ? libraries.at[0].path : "libOpenCL.so.1";
}

/* No call tells. But a loader that has layers holds the name of their variable. */
bool loader_has_layers(const char *path)
{
    struct buf content = {0};
    const bool found = file_read(path, (size_t)16 << 20, &content, NULL) &&
                       span_find(buf_span(&content), "OPENCL_LAYERS");
    buf_free(&content);
    return found;
}
