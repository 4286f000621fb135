#include "explain/inputs.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/record.h"
#include "driver/kernels.h"
#include "tool.h"

enum {
    /* Only so many are opened and compared in full. */
    MAX_COMPARED = 32,
    /* What a likeness in the descriptions counts for. */
    SAME_TEXT = 8,
    SAME_FILE = 8,
    SAME_TARGET = 4,
    SAME_DEVICE = 2,
    SAME_OPTIONS = 1,
};

struct contender {
    const struct stored *stored;
    unsigned likeness;
};

static bool same_file(const struct meta *a, const struct meta *b)
{
    return *a->name && strcmp(path_leaf(a->name), path_leaf(b->name)) == 0 &&
           strcmp(path_from_here(a->directory, a->name), path_from_here(b->directory, b->name)) ==
               0;
}

static unsigned likeness(const struct meta *a, const struct meta *b)
{
    /* Links have no text, so their files, or else their application, stand for it. */
    const bool same_text = strcmp(a->source, b->source) == 0 && strcmp(a->inputs, b->inputs) == 0 &&
                           (stage_named(a->step) != STAGE_LINK || *a->inputs ||
                            strcmp(a->application, b->application) == 0);
    return (same_text ? SAME_TEXT : 0U) + (same_file(a, b) ? SAME_FILE : 0U) +
           (strcmp(a->target, b->target) == 0 ? SAME_TARGET : 0U) +
           (strcmp(a->device, b->device) == 0 ? SAME_DEVICE : 0U) +
           (strcmp(a->options, b->options) == 0 ? SAME_OPTIONS : 0U);
}

static int most_alike_first(const void *a, const void *b)
{
    const struct contender *first = a;
    const struct contender *second = b;
    if (first->likeness != second->likeness)
        return first->likeness < second->likeness ? 1 : -1;
    return (first->stored->used_ns < second->stored->used_ns) -
           (first->stored->used_ns > second->stored->used_ns);
}

/* Source from memory has no name. Once changed, it is known by its application and its kernels. */
static bool shares_a_kernel(const struct inputs *now, const struct stored *stored)
{
    const struct span kernels = stored_section(stored, SECTION_KERNELS);
    struct cursor cursor = {.rest = now->kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        if (kernels_find(kernels, record_text(kernel, "name")).size)
            return true;
    return false;
}

const struct stored *find_nearest(const struct inputs *now, const stored_list *entries,
                                  text_list *differences)
{
    const struct meta *meta = &now->meta;
    VEC(struct contender) contenders = {0};
    VEC_EACH(stored, entries) {
        if (stored->kind != ITEM_ENTRY || strcmp(stored->meta.step, meta->step) != 0 ||
            stored->meta.created_ns >= meta->created_ns || digest_equal(stored->key, now->key))
            continue;
        const unsigned score = likeness(meta, &stored->meta);
        const bool anonymous = !*meta->name && !*stored->meta.name &&
                               strcmp(meta->application, stored->meta.application) == 0;
        if (score >= SAME_TEXT || anonymous)
            TOOL_PUSH(&contenders, (struct contender){stored, score});
    }
    if (contenders.count)
        qsort(contenders.at, contenders.count, sizeof *contenders.at, most_alike_first);

    const struct stored *nearest = NULL;
    for (size_t i = 0, compared = 0; i < contenders.count && compared < MAX_COMPARED; i++) {
        const struct stored *stored = contenders.at[i].stored;
        if (!stored_is_sound(stored) ||
            (contenders.at[i].likeness < SAME_TEXT && !shares_a_kernel(now, stored)))
            continue;
        compared++;
        const struct inputs then = inputs_of_stored(stored);
        text_list found = {0};
        compare_inputs(now, &then, &found);
        if (!nearest || found.count < differences->count) {
            nearest = stored;
            *differences = found;
        }
    }
    return nearest;
}
