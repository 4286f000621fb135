#include "remote/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/record.h"
#include "os/clock.h"

/* ---- The latest trouble ---- */

enum {
    MAX_STATE_SIZE = 4 * MESSAGE_SIZE
};

static const char *trouble_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/" STORE_FOLDER "/remote", dir);
}

/* Returns false when no trouble with this remote has been noted. */
static bool remote_state_read(const char *dir, struct digest remote, struct remote_state *state)
{
    struct arena arena = {0};
    struct buf file = {0};
    const bool found = file_read(trouble_path(&arena, dir), MAX_STATE_SIZE, &file, NULL) &&
                       span_is(record_get(buf_span(&file), "remote"), digest_hex(remote).text);
    if (found) {
        state->time_ns = record_number(buf_span(&file), "time-ns");
        state->down = record_number(buf_span(&file), "down") != 0;
        snprintf(state->text, sizeof state->text, "%s", record_text(buf_span(&file), "text"));
    }
    buf_free(&file);
    arena_free(&arena);
    return found;
}

/* Call store_prepare first. If the write fails, only the note is lost. */
static void remote_state_write(const char *dir, struct digest remote,
                               const struct remote_state *state)
{
    struct arena arena = {0};
    struct buf file = {0};
    const char *path = trouble_path(&arena, dir);
    record_add_text(&file, "remote", digest_hex(remote).text);
    record_add_number(&file, "time-ns", state->time_ns);
    record_add_number(&file, "down", state->down);
    record_add_text(&file, "text", state->text);
    if (!file.failed && !arena.failed)
        file_publish(path, buf_span(&file), PUBLISH_REPLACE, NULL);
    buf_free(&file);
    arena_free(&arena);
}

bool remote_state_clear(const char *dir, struct error *error)
{
    struct arena arena = {0};
    const char *path = trouble_path(&arena, dir);
    const bool done = arena.failed ? fail_memory(error) : store_remove(path, error);
    arena_free(&arena);
    return done;
}

/* ---- The state ---- */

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
