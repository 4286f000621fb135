/* What the cache holds, for the commands that read it: entries, and the records of failed and
 * uncached builds. Nothing here loads a driver, unless a -d value needs one. */
#ifndef CLCC_CATALOG_H
#define CLCC_CATALOG_H

#include "devices.h"
#include "json.h"
#include "store/journal.h"
#include "store/store.h"

struct stored {
    struct digest key;
    enum item_kind kind;
    const char *place; /* the cache directory or pack that holds it */
    struct meta meta;
    uint64_t size;
    uint64_t binary_size;
    uint64_t used_ns;
    bool has_source;
    bool has_cubin;
};

typedef VEC(struct stored) stored_list;

/* Appends those of one directory or pack whose key starts with `prefix`. Returns how many were
 * passed over as damaged. */
size_t catalog_read(const char *place, const char *prefix, stored_list *list);

/* The same for the local directory and CLCC_PATH. */
size_t catalog_read_all(const char *prefix, stored_list *list);

/* The last used first. */
void catalog_sort_by_use(stored_list *list);

/* A whole entry, from the first place that has a sound one. */
bool catalog_read_entry(struct digest key, struct sections *sections);

enum which_builds {
    FIND_ANY,
    FIND_FAILED,
    FIND_COMPILED, /* as the latest build, anything but a hit */
};

struct catalog_query {
    const char *operand; /* FILE or KEY; NULL for the latest build */
    const text_list *devices;
    enum which_builds which;
};

/* For a key, which may be abbreviated, its record. For a file, its latest build on each device,
 * known by path or by content. Exits, saying why, when there is none or a key is ambiguous. */
stored_list catalog_find(const struct catalog_query *query);

/* Whether catalog_find takes the operand for a key. */
bool is_key_operand(const char *operand);

/* The journal's events, the latest first. */
event_list catalog_events(void);

/* One record, from the first directory that has it. A miss that waits for a worker, or whose job
 * was dropped, stands in for its entry. */
bool catalog_get(struct digest key, enum item_kind kind, struct stored *stored);

/* Whether one of the -d values, if there are any, names the device that it was built for. */
bool stored_is_for(const struct stored *stored, const text_list *devices);

/* The same, and whether its application has that in its name, which may be NULL. */
bool stored_is_wanted(const struct stored *stored, const text_list *devices,
                      const char *application);

/* Whether every section can be read. */
bool stored_is_sound(const struct stored *stored);

/* In the tool's arena. Exits when the file turns out to be damaged. */
struct span stored_section(const struct stored *stored, enum section section);

/* The absolute path of the source file; "" for source from memory. */
const char *stored_file(const struct stored *stored);

/* A path that a build in `directory` used, as it reads from the present working directory. */
const char *path_from_here(const char *directory, const char *path);

/* The file as it was named, a link's files or, for source from memory, "<APPLICATION>". */
const char *meta_label(const struct meta *meta);
const char *stored_name(const struct stored *stored);

/* "cached", "failed", "uncached", "pending" or "dropped". */
const char *stored_status(const struct stored *stored);

/* The fields that `ls`, `show` and `log` have in common. */
json_t *stored_json(const struct stored *stored);

#endif
