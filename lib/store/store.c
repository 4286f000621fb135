#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"

const char *item_kind_name(enum item_kind kind)
{
    static const char *const names[] = {"entry", "failed", "uncached", "job",      "dropped",
                                        "notes", "push",   "lock",     "temporary"};
    return names[kind];
}

static bool belongs_to_jobs(enum item_kind kind)
{
    return kind >= ITEM_JOB && kind <= ITEM_MARK;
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

/* The tag keeps backups out. It goes only into a folder of clcc's making: CLCC_DIR might name one
 * that holds other things. */
static void tag_folder(struct arena *arena, const char *folder)
{
    static const char tag[] =
        "Signature: 8a477f597d28d172789f06886806bc55\n"
        "# This folder is a cache of clcc. See https://bford.info/cachedir/\n";
    file_publish(path_join(arena, folder, span_of("CACHEDIR.TAG")), span_of(tag), PUBLISH_IF_ABSENT,
                 NULL);
}

static bool prepare(struct arena *arena, const char *dir, struct error *error)
{
    const char *inner = path_join(arena, dir, span_of(STORE_FOLDER));
    if (arena->failed)
        return fail_memory(error);
    if (access(inner, F_OK) != 0) {
        const bool is_new = access(dir, F_OK) != 0;
        /* Only the top is private, so that one chmod shares the cache. */
        if (!folder_create(dir, 0700, error) || !folder_create(inner, 0777, error))
            return false;
        tag_folder(arena, is_new ? dir : inner);
    }
    struct statvfs disk;
    if (faccessat(AT_FDCWD, inner, W_OK | X_OK, AT_EACCESS) != 0)
        return fail_errno(error, "write to", inner);
    if (statvfs(inner, &disk) == 0 && disk.f_blocks > 0 &&
        (geteuid() ? disk.f_bavail : disk.f_bfree) == 0)
        return fail(error, FAULT_SYSTEM, "cannot write to %s: %s", inner, strerror(ENOSPC));
    return true;
}

bool store_prepare(const char *dir, struct error *error)
{
    struct arena arena = {0};
    const bool done = prepare(&arena, dir, error);
    arena_free(&arena);
    return done;
}

bool store_remove(const char *path, struct error *error)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return fail_errno(error, "delete", path);
    struct buf aside = {0};
    buf_printf(&aside, "%s.moved-%.8s", path, digest_hex(digest_unique()).text);
    const bool done =
        rmdir(path) == 0 || rename(path, buf_text(&aside)) == 0 || fail_errno(error, "move", path);
    buf_free(&aside);
    return done;
}

bool store_put(const char *dir, struct digest key, enum item_kind kind, struct span bytes,
               enum publish how, struct error *error)
{
    struct arena arena = {0};
    const char *path = store_path(&arena, dir, key, kind);
    const char *folder = path_folder(&arena, path);
    struct stat status;
    const bool blocked = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    const bool done = (!arena.failed || fail_memory(error)) && folder_create(folder, 0777, error) &&
                      (!blocked || store_remove(path, error)) &&
                      file_publish(path, bytes, how, error);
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

/* Whether `name`, in the folder called `bucket`, is one that clcc gives. */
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
    struct buf path;
    bool stopped;
};

static bool walk_bucket(struct walk *walk, const char *dir, const char *bucket, struct error *error)
{
    buf_resize(&walk->path, 0);
    buf_printf(&walk->path, "%s/" STORE_FOLDER "/%s", dir, bucket);
    if (walk->path.failed)
        return fail_memory(error);
    const int fd = open(buf_text(&walk->path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder) {
        const bool empty = errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
                           fail_errno(error, "read", buf_text(&walk->path));
        if (fd >= 0)
            close(fd);
        return empty;
    }
    const size_t folder_size = walk->path.size;
    for (const struct dirent *file; !walk->stopped && (file = readdir(folder));) {
        struct item item;
        if (!recognize(bucket, file->d_name, &item) ||
            !span_starts(span_of(digest_hex(item.key).text), walk->prefix))
            continue;
        buf_resize(&walk->path, folder_size);
        buf_add_char(&walk->path, '/');
        buf_add_text(&walk->path, file->d_name);
        item.path = walk->path.data;
        walk->stopped = walk->path.failed || !walk->visit(&item, walk->data);
    }
    closedir(folder);
    return !walk->path.failed || fail_memory(error);
}

bool store_walk(const char *dir, const char *prefix,
                bool (*visit)(const struct item *item, void *data), void *data, struct error *error)
{
    struct walk walk = {.prefix = prefix, .visit = visit, .data = data};
    bool done = true;
    for (unsigned number = 0; done && !walk.stopped && number < 256; number++) {
        char bucket[3];
        snprintf(bucket, sizeof bucket, "%02x", number);
        if (strncmp(bucket, prefix, strnlen(prefix, 2)) == 0)
            done = walk_bucket(&walk, dir, bucket, error);
    }
    done = done && (walk.stopped || walk_bucket(&walk, dir, STORE_JOBS, error));
    buf_free(&walk.path);
    return done;
}

bool store_walk_jobs(const char *dir, bool (*visit)(const struct item *item, void *data),
                     void *data, struct error *error)
{
    struct walk walk = {.prefix = "", .visit = visit, .data = data};
    const bool done = walk_bucket(&walk, dir, STORE_JOBS, error);
    buf_free(&walk.path);
    return done;
}
