/* The parts of the benchmark that need no driver.
 *
 *     internals scan ROUNDS FILE    read FILE and its headers and make the key; prints MB/s
 *     internals cost 1 FILE         the same; prints ms, and the KiB of memory that it took
 *     internals fill COUNT KEY      store COUNT copies of an entry in $CLCC_DIR, under new keys
 *     internals store COUNT KEY     the same as an application does it; prints ms
 *     internals find ROUNDS PACK    open the pack and find an entry in it; prints ms */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "key/key.h"
#include "key/recipe.h"
#include "os/clock.h"
#include "os/self.h"
#include "store/cache.h"
#include "store/journal.h"
#include "store/trim.h"
#include "vendor/vendor.h"

static bool scan_once(const char *path, struct error *error)
{
    const struct options options = {0};
    struct buf source = {0};
    struct buf fields = {0};
    struct scan scan = {0};
    struct cause cause;
    const uint64_t start = clock_ns();
    const bool done =
        source_read(path, false, &source, error) &&
        (scan_run(&scan, &(struct scan_input){.source = buf_span(&source), .options = &options},
                  &cause) ||
         fail(error, FAULT_INVALID, "%s", cause.text));
    size_t bytes = 0;
    if (done)
        key_write_recipe(&fields, "build", &scan, "");
    VEC_EACH(node, &scan.nodes)
        bytes += (*node)->header->text.size;
    scan_free(&scan);
    buf_free(&fields);
    buf_free(&source);
    printf("%.0f\n", (double)bytes * 1e3 / (double)(clock_ns() - start));
    return done;
}

static bool cost_once(const char *path, struct error *error)
{
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    const uint64_t start = clock_ns();
    const bool done = scan_once(path, error);
    const double ms = (double)(clock_ns() - start) / 1e6;
    getrusage(RUSAGE_SELF, &after);
    printf("%.3f %ld\n", ms, (after.ru_minflt - before.ru_minflt) * (sysconf(_SC_PAGESIZE) / 1024));
    return done;
}

static bool store_copy(const char *dir, const struct entry_content *content, struct error *error)
{
    struct buf bytes = {0};
    const bool done =
        entry_encode(content, COMPRESS_UNREAD, &bytes, error) &&
        store_put(dir, content->key, ITEM_ENTRY, buf_span(&bytes), PUBLISH_REPLACE, error);
    buf_resize(&bytes, 0);
    journal_format(
        &bytes, &(struct event){clock_wall_ns(), OUTCOME_MISS, "absent", content->key, .count = 1});
    journal_append(dir, buf_span(&bytes), trim_journal_size(0));
    buf_free(&bytes);
    return done;
}

static bool store_timed(const char *dir, const struct entry_content *content, struct error *error)
{
    struct cache cache;
    struct cause cause;
    const uint64_t start = clock_ns();
    const bool done = cache_open(&cache, &(struct cache_request){.dir = dir, .origin = ""}) &&
                      cache_can_store(&cache, &cause) &&
                      cache_put(&cache, content, ITEM_ENTRY, PUBLISH_IF_ABSENT, error);
    printf("%.4f\n", (double)(clock_ns() - start) / 1e6);
    cache_close(&cache);
    return done;
}

static bool fill(long count, const char *key, bool timed, struct error *error)
{
    const char *dir = getenv("CLCC_DIR");
    struct arena arena = {0};
    struct entry entry = {0};
    struct entry_content content = {0};
    struct sections sections = {0};
    bool done = (dir && digest_parse(span_of(key), &content.key)) ||
                fail(error, FAULT_INVALID, "no CLCC_DIR, or no key");
    done = done &&
           entry_open(&entry, store_path(&arena, dir, content.key, ITEM_ENTRY), content.key, error);
    done = done && entry_read_all(&entry, &sections, error);
    content = sections_content(&sections, content.key);
    for (; done && count > 0; count--) {
        content.key = digest_unique();
        done = (timed ? store_timed : store_copy)(dir, &content, error);
    }
    sections_free(&sections);
    entry_close(&entry);
    arena_free(&arena);
    return done;
}

static bool find_once(const char *path, struct error *error)
{
    struct pack pack;
    struct pack_row row = {0};
    struct entry entry = {0};
    const struct digest chance = digest_unique();
    bool done = pack_open(&pack, path, (struct span){NULL, 0}, error) &&
                pack_read_row(&pack, (uint32_t)(checksum_of(digest_span(&chance)) % pack.count),
                              &row, error);
    pack_close(&pack);
    const uint64_t start = clock_ns();
    done = done && location_find_packed(&(struct location){.path = path}, row.id,
                                        (enum pack_kind)row.kind, &entry, error);
    entry_close(&entry);
    printf("%.4f\n", (double)(clock_ns() - start) / 1e6);
    return done;
}

int main(int argc, char **argv)
{
    struct error error = {.text = "usage: internals scan|fill|find|store|cost COUNT ARGUMENT"};
    bool done = argc == 4;
    long count = done ? strtol(argv[2], NULL, 10) : 0;
    if (done && span_matches(span_of(argv[1]), NAME_LIST("fill", "store")))
        done = fill(count, argv[3], argv[1][0] == 's', &error);
    else if (done && strcmp(argv[1], "cost") == 0)
        done = cost_once(argv[3], &error);
    else
        for (; done && count > 0; count--)
            done = (strcmp(argv[1], "find") == 0 ? find_once : scan_once)(argv[3], &error);
    if (!done)
        fprintf(stderr, "internals: %s\n", error.text);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
