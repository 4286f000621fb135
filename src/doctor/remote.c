#include "remote/remote.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "doctor/doctor.h"
#include "os/clock.h"
#include "remote/state.h"

static void warn(const char *finding, const char *cure)
{
    checkup_check(VERDICT_WARNING, "remote", finding, cure);
}

static void report(const struct remote_report *report, void *data)
{
    const struct settings *settings = &tool_cache_quietly()->settings;
    const uint64_t *start_ns = data;
    const char *shown = setting_shown(settings, &tool.arena, SETTING_REMOTE);
    const bool needs_signatures =
        *settings->value[SETTING_TRUSTED_KEYS].text || *settings->value[SETTING_SIGNING_KEY].text;
    if (report->outcome == REMOTE_ABSENT)
        checkup_check(
            VERDICT_OK, "remote",
            tool_printf("%s answers in %s; its entries %s", shown,
                        format_duration(clock_ns() - *start_ns),
                        needs_signatures ? "must be signed" : "are trusted without a signature"),
            NULL);
    else if (report->outcome == REMOTE_FAILED)
        checkup_check(VERDICT_FAILED, "remote", report->detail,
                      "correct the server or the settings ('clcc config'); until then, misses are "
                      "compiled here");
    else
        checkup_check(VERDICT_FAILED, "remote",
                      tool_printf("%s has content for a key that no build has", shown),
                      "see that it answers 404 for a missing file, and not with a page of its own");
}

void check_remote(void)
{
    const struct cache *cache = tool_cache_quietly();
    struct remote_state before;
    struct remote_state after;
    struct cause cause;
    if (!remote_is_set(cache))
        return;
    const bool had_trouble = remote_last_trouble(cache, &before);
    if (!cache_can_store(cache, &cause))
        warn("it is never asked, since what it sends could not be stored",
             "set CLCC_DIR to a folder that can be written to");

    uint64_t start_ns = clock_ns();
    remote_fetch(&(struct remote_batch){&(struct digest){{0}}, 1, .dry_run = true, .report = report,
                                        .data = &start_ns});
    remote_review(warn);
    if (had_trouble && remote_last_trouble(cache, &after) && after.time_ns == before.time_ns)
        warn(tool_printf("%s: %s", format_ago(before.time_ns), before.text),
             "if that is past, 'clcc stats --zero' forgets it");
}
