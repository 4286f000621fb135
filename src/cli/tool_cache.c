#include "cli/tool_cache.h"

#include "cli/tool.h"
#include "os/self.h"

static struct cache the_cache;
static bool is_open;

static const struct cache *open_cache(bool warn)
{
    if (!is_open) {
        need_memory(
            cache_open(&the_cache, &(struct cache_request){.dir = tool.cache_dir,
                                                           .origin = "--cache-dir",
                                                           .own_tool = PATH_OF_OWN_PROGRAM}));
        for (size_t i = 0; warn && i < the_cache.settings.problems.count; i++)
            complain("warning: %s", the_cache.settings.problems.at[i]);
        is_open = true;
    }
    return &the_cache;
}

const struct cache *tool_cache(void)
{
    return open_cache(true);
}

const struct cache *tool_cache_quietly(void)
{
    return open_cache(false);
}

void tool_cache_switch(const char *dir)
{
    tool.cache_dir = dir;
    cache_close(&the_cache);
    is_open = false;
    open_cache(false);
}

const char *tool_cache_dir(void)
{
    const struct cache *cache = tool_cache();
    if (!cache->dir)
        die(EXIT_ENVIRONMENT, "%s", cache->no_dir);
    return cache->dir;
}

const char *tool_cache_dir_to_change(void)
{
    const struct setting_value *readonly = &tool_cache()->settings.value[SETTING_READONLY];
    if (readonly->number)
        die(EXIT_ENVIRONMENT, "the cache is read-only by %s", readonly->origin);
    return tool_cache_dir();
}
