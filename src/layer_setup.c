#include "layer_setup.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "build/build.h"
#include "loader.h"
#include "tool.h"

#define LAYER_NAME "libclcc-layer.so"

static const char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = real ? tool_printf("%s", real) : NULL;
    free(real);
    return kept;
}

const char *find_layer(void)
{
    const char *program = real_path("/proc/self/exe");
    const char *here = program ? path_folder(&tool.arena, program) : BINDIR;
    const char *const folders[] = {
        tool_printf("%s/.libs", here),
        tool_printf("%s/%s", here, path_between(&tool.arena, BINDIR, LIBDIR)), LIBDIR};
    const char *layer = NULL;
    for (size_t i = 0; !layer && i < COUNT_OF(folders); i++)
        layer = real_path(path_join(&tool.arena, folders[i], span_of(LAYER_NAME)));
    return layer;
}

static void set(const char *name, const char *value)
{
    need_memory(setenv(name, value, 1) == 0);
}

static void append_to(const char *name, const char *item)
{
    const char *list = getenv(name);
    set(name, list && *list ? tool_printf("%s:%s", list, item) : item);
}

static bool lists_a_clcc_layer(void)
{
    struct span list = span_of(getenv("OPENCL_LAYERS"));
    for (struct span item; span_split(&list, ':', &item);)
        if (strcmp(path_leaf(arena_copy(&tool.arena, item)), LAYER_NAME) == 0)
            return true;
    return false;
}

/* The command most likely gets the loader that this program got. */
static void see_to_the_loader(void)
{
    const char *present = loader_path();
    if (loader_has_layers(present))
        return;
    struct error error;
    const char *other = find_loader_with_layers(&error);
    if (!other) {
        complain("warning: nothing will be cached: %s does not support layers, and %s", present,
                 error.text);
        return;
    }
    append_to("LD_PRELOAD", other);
    /* ocl-icd would sort the platforms, and the command may choose one by its number. */
    need_memory(setenv("OCL_ICD_PLATFORM_SORT", "none", 0) == 0);
}

void set_up_layer(void)
{
    const struct cache *cache = tool_cache();
    const char *layer = find_layer();
    if (!layer)
        die(EXIT_ENVIRONMENT, LAYER_NAME " was not found in " LIBDIR);
    if (strchr(layer, ':'))
        die(EXIT_ENVIRONMENT, "OPENCL_LAYERS cannot name %s, which has a colon", layer);

    if (!lists_a_clcc_layer())
        append_to("OPENCL_LAYERS", layer);
    set(LAYERS_COPY_VARIABLE, tool_printf("%s", getenv("OPENCL_LAYERS")));
    see_to_the_loader();

    /* Absolute, since the command may change its working directory. */
    const enum setting paths[] = {SETTING_DIR, SETTING_PATH, SETTING_TRACE, SETTING_TOOL};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (getenv(setting_variable(paths[i])) || (paths[i] == SETTING_DIR && tool.cache_dir))
            set(setting_variable(paths[i]), cache->settings.value[paths[i]].text);
    /* PyOpenCL's own cache would stand in front of this one. */
    if (cache->no_writing.reason != REASON_DISABLED)
        need_memory(setenv("PYOPENCL_NO_CACHE", "1", 0) == 0);
}
