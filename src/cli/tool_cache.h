/* The cache that this run of the tool works on. */
#ifndef CLCC_CLI_TOOL_CACHE_H
#define CLCC_CLI_TOOL_CACHE_H

#include "store/cache.h"

/* Opens the cache at the first call, and warns about bad settings. */
const struct cache *tool_cache(void);

/* The same without the warnings, for a caller that prints them itself or whose parent has. */
const struct cache *tool_cache_quietly(void);

/* Closes the cache, and opens the one in this folder in its place. */
void tool_cache_switch(const char *dir);

/* Gives the local cache folder. If there is none, it says why and exits. */
const char *tool_cache_dir(void);

/* The same, for a command that deletes: it also exits if the cache is set to be read-only. */
const char *tool_cache_dir_to_change(void);

#endif
