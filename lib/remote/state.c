#include "remote/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/clock.h"

/* Tells remotes apart by their address. No credential is part of it. */
static struct digest identity(const struct cache *cache)
{
    struct arena arena = {0};
    const char *url = setting_shown(&cache->settings, &arena, SETTING_REMOTE);
    const char *endpoint = remote_is_s3(url) ? remote_s3_endpoint() : NULL;
    const struct digest digest = digest_of(
        span_of(arena_printf(&arena, "%s %s", url, endpoint ? url_shown(&arena, endpoint) : "")));
    arena_free(&arena);
    return digest;
}

const char *remote_s3_endpoint(void)
{
    const char *own = settings_variable("AWS_ENDPOINT_URL_S3");
    return own ? own : settings_variable("AWS_ENDPOINT_URL");
}

bool remote_last_trouble(const struct cache *cache, struct remote_state *state)
{
    return cache->dir && remote_state_read(cache->dir, identity(cache), state);
}

void remote_note_trouble(const struct cache *cache, bool down, const char *text)
{
    struct cause unused;
    struct remote_state state = {clock_wall_ns(), down, ""};
    snprintf(state.text, sizeof state.text, "%s", text);
    if (cache_can_store(cache, &unused))
        remote_state_write(cache->dir, identity(cache), &state);
}

void remote_note_answer(const struct cache *cache)
{
    struct cause unused;
    struct remote_state state;
    if (!remote_last_trouble(cache, &state) || !state.down || !cache_can_store(cache, &unused))
        return;
    state.down = false;
    remote_state_write(cache->dir, identity(cache), &state);
}

bool remote_is_paused(const struct cache *cache, struct cause *cause)
{
    const uint64_t pause_ns = cache->settings.value[SETTING_REMOTE_PAUSE].number;
    struct remote_state state;
    if (!remote_last_trouble(cache, &state) || !state.down)
        return false;
    /* If the clock has been set back, this wraps to a very long time, which ends the pause. */
    const uint64_t since_ns = clock_wall_ns() - state.time_ns;
    if (since_ns >= pause_ns)
        return false;
    because(cause, REASON_REMOTE_PAUSED,
            "the remote is left alone for another %" PRIu64 " s, since %.900s",
            (pause_ns - since_ns - 1) / NS_PER_SECOND + 1, state.text);
    return true;
}

static void write_push_file(struct buf *text, const struct cache *cache)
{
    buf_printf(text, "%s%s%s\n", digest_hex(identity(cache)).text,
               settings_on(&cache->settings, SETTING_REMOTE_STRIP) ? " stripped" : "",
               *cache->settings.value[SETTING_SIGNING_KEY].text ? " signed" : "");
}

bool remote_queue_push(const struct cache *cache, struct digest key)
{
    if (!remote_takes_pushes(cache))
        return false;
    struct buf text = {0};
    write_push_file(&text, cache);
    bool done = false;
    if (!text.failed)
        done = store_put(cache->dir, key, ITEM_PUSH, buf_span(&text), PUBLISH_REPLACE, NULL);
    buf_free(&text);
    return done;
}

bool remote_push_is_ours(const struct cache *cache, const char *path)
{
    struct buf ours = {0};
    struct buf found = {0};
    write_push_file(&ours, cache);
    const bool same = !ours.failed && file_read(path, ours.size, &found, NULL) &&
                      span_equal(buf_span(&ours), buf_span(&found));
    buf_free(&ours);
    buf_free(&found);
    return same;
}
