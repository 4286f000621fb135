#include "machine/loader.h"

#include <stdlib.h>

#include "base/path.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "opencl/calls.h"
#include "opencl/loader.h"
#include "opencl/variables.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/loaded.h"
#include "os/search.h"
#include "os/self.h"
#include "os/tool/files.h"
#include "os/tool/library.h"

static void *function_of_loader(void *library, const char *name)
{
    return library_symbol(library, name, NULL);
}

/* What is preloaded comes first, as it does for a program that links OpenCL. */
const char *loader_lacking(void)
{
    static struct error error;
    if (error.fault == FAULT_NONE && !opencl_find()) {
        const char *applications = variable_get(LOADER_VARIABLE);
        void *library = library_open(LIBRARY_OF_OPENCL, BIND_WHEN_USED, &error);
        if (!library && applications)
            library = library_open(applications, BIND_WHEN_USED, NULL);
        if (library && opencl_take(function_of_loader, library, &error))
            error.fault = FAULT_NONE;
    }
    return error.fault == FAULT_NONE ? NULL : error.text;
}

void need_loader(const char *hint)
{
    if (loader_lacking())
        die(EXIT_ENVIRONMENT, "no OpenCL loader was found (%s): " INSTALL_A_LOADER "%s",
            loader_lacking(), hint);
}

const char *loader_path(void)
{
    loaded_libraries libraries = {0};
    if (!loader_lacking())
        loaded_closure((uintptr_t)opencl.clGetPlatformIDs, &tool.arena, &libraries);
    return libraries.count ? libraries.at[0].path : LIBRARY_OF_OPENCL;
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
        const char *path = tool_printf("%s/" LIBRARY_OF_OPENCL, *folder);
        if (path[0] == '/' && !span_has_any(span_of(path), ": ") &&
            loader_way_in(path) == WAY_AS_LAYER)
            return path;
    }
    fail(error, FAULT_ABSENT,
         "no loader that does was found; install ocl-icd 2.3 or later, or " OLD_LOADER_CURE);
    return NULL;
}

/* ---- The layer ---- */

const struct layer_list layer_lists[LAYER_LIST_COUNT] = {{LAYERS_VARIABLE, LAYERS_COPY_VARIABLE},
                                                         {DRIVERS_VARIABLE, DRIVERS_COPY_VARIABLE}};

const char *find_library(const char *name)
{
    const char *program = path_real(&tool.arena, PATH_OF_OWN_PROGRAM);
    const char *here = program ? path_folder(&tool.arena, program) : BINDIR;
    const char *moved = tool_printf("%s/%s", here, path_between(&tool.arena, BINDIR, LIBDIR));
    const char *const folders[] = {here, tool_printf("%s/.libs", here), moved,
                                   tool_printf("%s/clcc", moved), LIBDIR};
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(folders); i++)
        path = path_real(&tool.arena, path_join(&tool.arena, folders[i], span_of(name)));
    return path;
}

const char *need_library(const char *name)
{
    const char *path = find_library(name);
    if (!path)
        die(EXIT_ENVIRONMENT, "%s was not found beside clcc, or in " LIBDIR, name);
    return path;
}

static void set(const char *name, const char *value)
{
    need_memory(variable_set(name, value));
}

const char *need_layer(void)
{
    const char *layer = need_library(LAYER_NAME);
    if (strchr(layer, ':'))
        die(EXIT_ENVIRONMENT, LAYERS_VARIABLE " cannot name %s, which has a colon", layer);
    return layer;
}

const char *list_with_layer(const char *variable, const char *layer)
{
    const char *list = environment_get(environment_saved(), variable);
    return listed_layer(list).size ? list : environment_list_with(list, layer);
}

bool turns_other_cache_off(void)
{
    return tool_cache()->no_writing.reason != REASON_DISABLED;
}

/* The command most likely gets the loader that this program got, or else brings its own. */
static void see_to_the_loader(void)
{
    const char *present = loader_path();
    if (loader_lacking() || loader_way_in(present) != WAY_NONE)
        return;
    struct error error;
    const char *other = find_loader_with_layers(&error);
    if (!other) {
        complain("warning: nothing will be cached: %s does not support layers, and %s", present,
                 error.text);
        return;
    }
    set("LD_PRELOAD", environment_list_with(getenv("LD_PRELOAD"), other));
    /* ocl-icd would sort the platforms, and the command may choose one by its number. */
    need_memory(variable_set_default("OCL_ICD_PLATFORM_SORT", "none"));
}

void set_up_layer(void)
{
    const struct cache *cache = tool_cache();
    const char *layer = need_layer();
    for (size_t i = 0; i < LAYER_LIST_COUNT; i++) {
        const char *list = list_with_layer(layer_lists[i].variable, layer);
        set(layer_lists[i].variable, list);
        set(layer_lists[i].copy, list);
    }
    see_to_the_loader();

    /* Pass paths on in absolute form, since the command may change its working directory. */
    const enum setting paths[] = {SETTING_DIR, SETTING_PATH, SETTING_TRACE, SETTING_TOOL};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (getenv(setting_variable(paths[i])) || (paths[i] == SETTING_DIR && tool.cache_dir))
            set(setting_variable(paths[i]), cache->settings.value[paths[i]].text);
    if (turns_other_cache_off())
        need_memory(variable_set_default(OTHER_CACHE_VARIABLE, "1"));
}
