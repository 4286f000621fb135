#include "store/target_list.h"

#include "store/store.h"

enum {
    FULL_SIZE = 16 * 1024
};

struct finding {
    bool has_target;
    bool has_other;
    bool is_full;
};

static const char *path_in(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/" STORE_FOLDER "/targets", dir);
}

static struct finding find(const char *path, struct digest_text application, const char *target)
{
    struct buf file = {0};
    struct error error;
    const bool was_read = file_read(path, FULL_SIZE, &file, &error);
    struct finding finding = {.is_full = !was_read && error.fault == FAULT_TOO_LARGE};
    struct span rest = buf_span(&file);
    for (struct span line; span_split(&rest, '\n', &line);) {
        struct span name;
        if (!span_split(&line, ' ', &name) || !span_is(name, application.text))
            continue;
        finding.has_target |= span_is(line, target);
        finding.has_other |= !span_is(line, target);
    }
    buf_free(&file);
    return finding;
}

void target_list_add(const char *dir, const char *application, const char *target)
{
    struct arena arena = {0};
    const struct digest_text name = digest_hex(digest_of(span_of(application)));
    const char *path = path_in(&arena, dir);
    const char *line = arena_printf(&arena, "%s %.32s\n", name.text, target);
    const struct finding finding = find(path, name, target);
    if (finding.is_full)
        file_remove(path);
    if (!finding.has_target && !arena.failed)
        file_append(path, span_of(line));
    arena_free(&arena);
}

bool target_list_has_other(const char *dir, const char *application, const char *target)
{
    struct arena arena = {0};
    const struct finding finding =
        find(path_in(&arena, dir), digest_hex(digest_of(span_of(application))), target);
    arena_free(&arena);
    return finding.has_other || finding.is_full;
}

bool target_list_clear(const char *dir, struct error *error)
{
    struct arena arena = {0};
    const char *path = path_in(&arena, dir);
    const bool done = arena.failed ? fail_memory(error) : store_remove(path, error);
    arena_free(&arena);
    return done;
}
