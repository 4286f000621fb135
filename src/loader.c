#include "loader.h"

#include <dlfcn.h>
#include <stdlib.h>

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

/* No call tells what a loader can do, but it holds the names of the variables that it reads. */
static bool reads_variable(const char *path, const char *name)
{
    struct buf content = {0};
    const bool found =
        file_read(path, (size_t)16 << 20, &content, NULL) && span_find(buf_span(&content), name);
    buf_free(&content);
    return found;
}

bool loader_has_layers(const char *path)
{
    return reads_variable(path, "OPENCL_LAYERS");
}

/* Where the dynamic linker looks for this program, short of its cache. */
static const Dl_serinfo *search_path(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (!program || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0)
        return NULL;
    Dl_serinfo *folders = tool_alloc(size.dls_size);
    *folders = size;
    return dlinfo(program, RTLD_DI_SERINFO, folders) == 0 ? folders : NULL;
}

const char *find_loader_with_layers(struct error *error)
{
    const Dl_serinfo *folders = search_path();
    const char *drivers = getenv("OCL_ICD_FILENAMES");
    fail(error, FAULT_ABSENT, "no loader that does was found; install ocl-icd 2.3 or later");
    for (unsigned i = 0; folders && i < folders->dls_cnt; i++) {
        const Dl_serpath *folder = &folders->dls_serpath[0] + i;
        const char *path = tool_printf("%s/libOpenCL.so.1", folder->dls_name);
        if (path[0] != '/' || span_has_any(span_of(path), ": ") || !loader_has_layers(path))
            continue;
        if (!drivers || !*drivers || reads_variable(path, "OCL_ICD_FILENAMES"))
            return path;
        fail(error, FAULT_INVALID,
             "%s, which does, ignores OCL_ICD_FILENAMES; unset that, and list the drivers in "
             "OCL_ICD_VENDORS",
             path);
    }
    return NULL;
}
