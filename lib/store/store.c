#include "store/store.h"

#include <errno.h>
#include <stdio.h>

#include "base/path.h"
#include "os/folder.h"
#include "os/self.h"

const char *item_kind_name(enum item_kind kind)
{
    static const char *const names[] = {"entry", "failed", "uncached", "job",      "dropped",
                                        "notes", "push",   "lock",     "temporary"};
    return names[kind];
}

static bool belongs_to_jobs(enum item_kind kind)
{
    return kind == ITEM_JOB || kind == ITEM_DROPPED || kind == ITEM_NOTES || kind == ITEM_PUSH;
}

const char *store_path(struct arena *arena, const char *dir, struct digest key, enum item_kind kind)
{
    const struct digest_text hex = digest_hex(key);
    if (belongs_to_jobs(kind))
        return arena_printf(arena, "%s/" STORE_FOLDER "/" STORE_JOBS "/%s.%s", dir, hex.text,
                            item_kind_name(kind));
    return arena_printf(arena, "%s/" STORE_FOLDER "/%.2s/%s.%s", dir, hex.text, hex.text + 2,
                        item_kind_name(kind));
}

/* The tag keeps backup programs out. It goes only into a folder that clcc has made, because
 * CLCC_DIR might name one that holds other things too. */
static void tag_folder(struct arena *arena, const char *folder)
{
    static const char tag[] =
        "Signature: 8a477f597d28d172789f06886806bc55\n"
        "# This folder is a cache of clcc. See https://bford.info/cachedir/\n";
    file_publish(path_join(arena, folder, span_of("CACHEDIR.TAG")), span_of(tag), PUBLISH_IF_ABSENT,
                 NULL);
}

static bool prepare_folder(struct arena *arena, const char *dir, struct error *error)
{
    const char *inner = path_join(arena, dir, span_of(STORE_FOLDER));
    if (arena->failed)
        return fail_memory(error);
    if (!file_exists(inner)) {
        const bool is_new = !file_exists(dir);
        /* Only the top folder is private, so that one chmod is enough to share the cache. */
        if (!folder_create(dir, 0700, error) || !folder_create(inner, 0777, error))
            return false;
        tag_folder(arena, is_new ? dir : inner);
    }
    return folder_check_writable(inner, error);
}

bool store_prepare(const char *dir, struct error *error)
{
    struct arena arena = {0};
    const bool done = prepare_folder(&arena, dir, error);
    arena_free(&arena);
    return done;
}

bool store_remove(const char *path, struct error *error)
{
    if (file_remove(path) || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return fail_errno(error, "delete", path);
    struct buf aside = {0};
    buf_printf(&aside, "%s.moved-%.8s", path, digest_hex(digest_unique()).text);
    const bool done = folder_remove(path) || file_rename(path, buf_text(&aside)) ||
                      fail_errno(error, "move", path);
    buf_free(&aside);
    return done;
}

bool store_put(const char *dir, struct digest key, enum item_kind kind, struct span bytes,
               enum publish how, struct error *error)
{
    struct arena arena = {0};
    const char *path = store_path(&arena, dir, key, kind);
    const char *folder = path_folder(&arena, path);
    struct file_status status;
    const bool blocked = file_link_status(path, &status) && status.kind != FILE_REGULAR;
    bool done = arena.failed ? fail_memory(error) : folder_create(folder, 0777, error);
    if (done && blocked)
        done = store_remove(path, error);
    if (done)
        done = file_publish(path, bytes, how, error);
    arena_free(&arena);
    return done;
}

bool store_open(struct entry *entry, const char *path, struct digest key, struct buf *record,
                struct meta *meta, struct error *error)
{
    if (entry_open(entry, path, key, error) && entry_describe(entry, record, meta, error))
        return true;
    entry_close(entry);
    return false;
}

/* Whether `name`, in the folder called `bucket`, is a name that clcc gives to its files. */
static bool recognize(const char *bucket, const char *name, struct item *item)
{
    struct span rest = span_of(name);
    const bool in_jobs = strcmp(bucket, STORE_JOBS) == 0;
    const size_t digits = in_jobs ? DIGEST_DIGITS : DIGEST_DIGITS - 2;
    char hex[DIGEST_DIGITS] = {bucket[0], bucket[1]};
    if (rest.size <= digits || name[digits] != '.')
        return false;
    memcpy(hex + DIGEST_DIGITS - digits, name, digits);
    if (!digest_parse((struct span){hex, sizeof hex}, &item->key))
        return false;

    struct span suffix = span_of("");
    rest = span_after(rest, digits + 1);
    span_split(&rest, '.', &suffix);
    for (item->kind = 0; item->kind < ITEM_TEMPORARY; item->kind++) {
        if (belongs_to_jobs(item->kind) != in_jobs || !span_is(suffix, item_kind_name(item->kind)))
            continue;
        if (*span_end(suffix) == '\0')
            return true;
        item->kind = ITEM_TEMPORARY;
        return rest.size == DIGEST_DIGITS + strlen(TEMPORARY_SUFFIX) &&
               span_ends(rest, TEMPORARY_SUFFIX);
    }
    return false;
}

struct walk {
    const char *prefix;
    bool (*visit)(const struct item *item, void *data);
    void *data;
    struct buf folder;
    bool stopped;
};

static bool walk_bucket(struct walk *walk, const char *dir, const char *bucket, struct error *error)
{
    struct arena arena = {0};
    name_list names = {0};
    buf_resize(&walk->folder, 0);
    buf_printf(&walk->folder, "%s/" STORE_FOLDER "/%s", dir, bucket);
    if (walk->folder.failed)
        return fail_memory(error);
    const char *folder = buf_text(&walk->folder);
    bool done = folder_list_unless_link(folder, &arena, &names);
    if (!done)
        done = errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
               fail_errno(error, "read", folder);
    for (size_t i = 0; i < names.count && !walk->stopped; i++) {
        struct item item;
        if (!recognize(bucket, names.at[i], &item) ||
            !span_starts(span_of(digest_hex(item.key).text), walk->prefix))
            continue;
        item.path = path_join(&arena, folder, span_of(names.at[i]));
        walk->stopped = arena.failed || !walk->visit(&item, walk->data);
    }
    if (arena.failed)
        done = fail_memory(error);
    arena_free(&arena);
    return done;
}

bool store_walk(const char *dir, const char *prefix,
                bool (*visit)(const struct item *item, void *data), void *data, struct error *error)
{
    struct walk walk = {.prefix = prefix, .visit = visit, .data = data};
    bool done = true;
    for (unsigned number = 0; done && !walk.stopped && number < 256; number++) {
        char bucket[3];
        snprintf(bucket, sizeof bucket, "%02x", number);
        if (strncmp(bucket, prefix, span_first(span_of(prefix), 2).size) == 0)
            done = walk_bucket(&walk, dir, bucket, error);
    }
    if (done && !walk.stopped)
        done = walk_bucket(&walk, dir, STORE_JOBS, error);
    buf_free(&walk.folder);
    return done;
}

bool store_walk_jobs(const char *dir, bool (*visit)(const struct item *item, void *data),
                     void *data, struct error *error)
{
    struct walk walk = {.prefix = "", .visit = visit, .data = data};
    const bool done = walk_bucket(&walk, dir, STORE_JOBS, error);
    buf_free(&walk.folder);
    return done;
}

/* ---- The list of targets ---- */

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

static struct finding find_listed_target(const char *path, struct digest_text application,
                                         const char *target)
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
    const struct finding finding = find_listed_target(path, name, target);
    if (finding.is_full)
        file_remove(path);
    if (!finding.has_target && !arena.failed)
        file_append(path, span_of(line));
    arena_free(&arena);
}

bool target_list_has_other(const char *dir, const char *application, const char *target)
{
    struct arena arena = {0};
    const struct finding finding = find_listed_target(
        path_in(&arena, dir), digest_hex(digest_of(span_of(application))), target);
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
