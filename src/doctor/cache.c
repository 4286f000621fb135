#include <errno.h>

#include "base/path.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "doctor/doctor.h"
#include "jobs/spawn.h"
#include "os/self.h"
#include "pack/contents.h"

static void check_settings(const struct settings *settings)
{
    VEC_EACH(problem, &settings->problems)
        checkup_check(VERDICT_FAILED, "settings", *problem,
                      "correct it; 'clcc config' lists the settings");
    if (settings->problems.count == 0)
        checkup_check(VERDICT_OK, "settings", "all are understood", NULL);
}

/* A real write: permissions are not all that can stand in the way. */
static bool try_storing(const char *dir, struct error *error)
{
    const char *path =
        tool_printf("%s/" STORE_FOLDER "/doctor-%s", dir, digest_hex(digest_unique()).text);
    return store_prepare(dir, error) &&
           file_publish(path, span_of("a trial\n"), PUBLISH_IF_ABSENT, error) &&
           store_remove(path, error);
}

static void check_folder(const struct cache *cache)
{
    const uint64_t limit = cache->settings.value[SETTING_MAX_SIZE].number;
    const enum reason reason = cache->no_writing.reason;
    struct error error;
    if (reason == REASON_DISABLED || reason == REASON_READ_ONLY)
        checkup_check(VERDICT_WARNING, "cache", cache->no_writing.text,
                      "unset it, unless that is meant");
    else if (!cache->dir)
        checkup_check(VERDICT_FAILED, "cache", cache->no_dir,
                      "set CLCC_DIR to a folder of your own");
    else if (!try_storing(cache->dir, &error))
        checkup_check(VERDICT_FAILED, "cache", error.text,
                      "make it writable, or set CLCC_DIR to a folder that is");
    else
        checkup_check(
            VERDICT_OK, "cache",
            tool_printf("%s can be written to, %s", cache->dir,
                        limit ? tool_printf("up to %s", format_size(limit)) : "without a limit"),
            NULL);
}

static void check_location(const struct location *location)
{
    struct error error;
    if (location_is_pack(location) && !pack_visit(location->path, NULL, NULL, &error))
        checkup_check(VERDICT_FAILED, "cache", error.text,
                      "replace the pack, or take it off CLCC_PATH");
    else if (location_is_pack(location) ||
             file_allows(path_join(&tool.arena, location->path, span_of(STORE_FOLDER)),
                         MAY_READ | MAY_RUN))
        checkup_check(VERDICT_OK, "cache",
                      tool_printf("%s, on CLCC_PATH, can be read", location->path), NULL);
    else
        checkup_check(
            VERDICT_WARNING, "cache",
            tool_printf("%s, on CLCC_PATH, is no readable cache: %s", location->path,
                        strerror(errno)),
            "fill it with 'clcc build --cache-dir', open it with chmod, or take it off CLCC_PATH");
}

static void check_worker(const struct cache *cache)
{
    const struct setting_value *named = &cache->settings.value[SETTING_TOOL];
    struct cache as_an_application = *cache;
    as_an_application.own_tool = NULL;
    if (*named->text && !spawn_find_tool(&tool.arena, &as_an_application))
        checkup_check(VERDICT_WARNING, "worker",
                      tool_printf("%s, from %s, is not a program", named->text, named->origin),
                      "unset it; until then, applications wait for slow binaries themselves");
}

void check_cache(void)
{
    const struct cache *cache = tool_cache_quietly();
    check_settings(&cache->settings);
    check_folder(cache);
    VEC_EACH(location, &cache->locations)
        if (location->path != cache->dir)
            check_location(location);
    check_worker(cache);
}
