#include "remote/trouble_file.h"

#include <stdio.h>

#include "base/record.h"

enum {
    MAX_STATE_SIZE = 4 * MESSAGE_SIZE
};

static const char *path_of(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/" STORE_FOLDER "/remote", dir);
}

bool remote_state_read(const char *dir, struct digest remote, struct remote_state *state)
{
    struct arena arena = {0};
    struct buf file = {0};
    const bool found = file_read(path_of(&arena, dir), MAX_STATE_SIZE, &file, NULL) &&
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

void remote_state_write(const char *dir, struct digest remote, const struct remote_state *state)
{
    struct arena arena = {0};
    struct buf file = {0};
    const char *path = path_of(&arena, dir);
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
    const char *path = path_of(&arena, dir);
    const bool done = arena.failed ? fail_memory(error) : store_remove(path, error);
    arena_free(&arena);
    return done;
}
