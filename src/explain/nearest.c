#include <stdlib.h>

#include "base/map.h"
#include "base/path.h"
#include "base/words.h"
#include "cli/tool.h"
#include "explain/diff.h"
#include "explain/inputs.h"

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
    struct span names = span_of(now->kernel_names);
    for (struct span name; span_split(&names, ' ', &name);)
        if (words_hold(span_of(stored->kernel_names), name))
            return true;
    return false;
}

/* NULL for a damaged entry. The builds of a run are compared with much the same entries, so each is
 * read only once. */
static const struct inputs *sound_inputs(const struct stored *stored)
{
    static struct map known;
    static struct inputs damaged;
    const struct span id =
        span_of(tool_printf("%s %s", digest_hex(stored->key).text, stored->place));
    struct inputs *inputs = map_get(&known, id);
    if (!inputs) {
        inputs = &damaged;
        if (stored_is_sound(stored)) {
            inputs = tool_alloc(sizeof *inputs);
            *inputs = inputs_of_stored(stored);
        }
        need_memory(map_put(&known, &tool.arena, id, inputs));
    }
    return inputs == &damaged ? NULL : inputs;
}

static size_t count_changed_lines(const difference_list *differences)
{
    struct arena arena = {0};
    size_t count = 0;
    VEC_EACH(difference, differences)
        if (difference->file)
            count += diff_lines(difference->before, difference->after, &arena).count;
    need_memory(!arena.failed);
    arena_free(&arena);
    return count;
}

const struct stored *find_nearest(const struct inputs *now, const stored_list *entries,
                                  difference_list *differences)
{
    const struct meta *meta = &now->meta;
    VEC(struct contender) contenders = {0};
    VEC_EACH(stored, entries) {
        if (stored->kind != ITEM_ENTRY || strcmp(stored->meta.step, meta->step) != 0 ||
            strcmp(stored->meta.architecture, meta->architecture) != 0 ||
            stored->meta.created_ns >= meta->created_ns || digest_equal(stored->key, now->key))
            continue;
        const unsigned score = likeness(meta, &stored->meta);
        const bool anonymous = !*meta->name && !*stored->meta.name &&
                               strcmp(meta->application, stored->meta.application) == 0;
        if (score >= SAME_TEXT || (anonymous && shares_a_kernel(now, stored)))
            TOOL_PUSH(&contenders, (struct contender){stored, score});
    }
    if (contenders.count)
        qsort(contenders.at, contenders.count, sizeof *contenders.at, most_alike_first);

    const struct stored *nearest = NULL;
    size_t fewest_lines = 0;
    for (size_t i = 0, compared = 0; i < contenders.count && compared < MAX_COMPARED; i++) {
        const struct inputs *then = sound_inputs(contenders.at[i].stored);
        if (!then)
            continue;
        compared++;
        difference_list found = {0};
        compare_inputs(now, then, &found);
        if (nearest && found.count > differences->count)
            continue;
        /* A file has one history, whose latest version is wanted. But an application may generate
         * many programs with the same kernels, and there the lines decide. */
        const size_t lines = *meta->name ? 0 : count_changed_lines(&found);
        if (!nearest || found.count < differences->count || lines < fewest_lines) {
            nearest = contenders.at[i].stored;
            *differences = found;
            fewest_lines = lines;
        }
    }
    return nearest;
}
