/* This is the greedy search of Myers' "An O(ND) Difference Algorithm". A position is a count of old
 * lines and a count of new ones, and its diagonal is the first minus the second. */
#include "explain/diff.h"

struct line {
    struct span text;
    bool is_changed;
};

typedef VEC(struct line) line_list;

/* A stretch of lines. */
struct side {
    struct line *at;
    ptrdiff_t count;
};

static line_list split_lines(struct span text, struct arena *arena)
{
    line_list lines = {0};
    for (struct span line; span_split(&text, '\n', &line);)
        VEC_PUSH(arena, &lines, (struct line){span_between(line.data, text.data), false});
    return lines;
}

/* reach[e][(k + e) / 2] is the most old lines that e edits can get through on diagonal k. */
typedef ptrdiff_t *reach_table[DIFF_MAX_EDITS + 1];

static ptrdiff_t reach_of(ptrdiff_t *const *reach, ptrdiff_t edits, ptrdiff_t diagonal)
{
    return reach[edits][(diagonal + edits) / 2];
}

/* Whether the best way to that diagonal ends by adding a line, rather than by removing one. */
static bool ends_by_adding(ptrdiff_t *const *reach, ptrdiff_t edits, ptrdiff_t diagonal)
{
    return diagonal == -edits ||
           (diagonal != edits &&
            reach_of(reach, edits - 1, diagonal - 1) < reach_of(reach, edits - 1, diagonal + 1));
}

/* Returns the number of edits, or -1 if there are too many. */
static ptrdiff_t search(struct side old, struct side fresh, ptrdiff_t **reach, struct arena *arena)
{
    for (ptrdiff_t edits = 0; edits <= DIFF_MAX_EDITS; edits++) {
        reach[edits] = arena_alloc(arena, (size_t)(edits + 1) * sizeof **reach);
        if (!reach[edits])
            break;
        for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
            ptrdiff_t x = edits == 0 ? 0
                          : ends_by_adding(reach, edits, diagonal)
                              ? reach_of(reach, edits - 1, diagonal + 1)
                              : reach_of(reach, edits - 1, diagonal - 1) + 1;
            while (x < old.count && x - diagonal < fresh.count &&
                   span_equal(old.at[x].text, fresh.at[x - diagonal].text))
                x++;
            reach[edits][(diagonal + edits) / 2] = x;
            if (x == old.count && x - diagonal == fresh.count)
                return edits;
        }
    }
    return -1;
}

static void mark_all(struct side side)
{
    for (ptrdiff_t i = 0; i < side.count; i++)
        side.at[i].is_changed = true;
}

static void mark_changes(struct side old, struct side fresh, struct arena *arena)
{
    for (; old.count && fresh.count && span_equal(old.at->text, fresh.at->text);
         old.at++, fresh.at++)
        old.count--, fresh.count--;
    while (old.count && fresh.count &&
           span_equal(old.at[old.count - 1].text, fresh.at[fresh.count - 1].text))
        old.count--, fresh.count--;

    reach_table reach;
    ptrdiff_t edits = old.count && fresh.count ? search(old, fresh, reach, arena) : -1;
    if (edits < 0) {
        mark_all(old);
        mark_all(fresh);
    }
    for (ptrdiff_t diagonal = old.count - fresh.count; edits > 0; edits--) {
        const bool adds = ends_by_adding(reach, edits, diagonal);
        diagonal += adds ? 1 : -1;
        const ptrdiff_t x = reach_of(reach, edits - 1, diagonal);
        (adds ? &fresh.at[x - diagonal] : &old.at[x])->is_changed = true;
    }
}

/* Lists the changed lines from `*next` on, up to the first that is not. Returns their number. */
static size_t list_changes(const line_list *lines, size_t *next, bool is_added,
                           change_list *changes, struct arena *arena)
{
    const size_t before = changes->count;
    for (; *next < lines->count && lines->at[*next].is_changed; ++*next)
        VEC_PUSH(arena, changes,
                 (struct line_change){is_added, *next + 1, lines->at[*next].text, 0});
    return changes->count - before;
}

static void pair_up(struct line_change *removed, struct line_change *added)
{
    size_t size = 0;
    while (size < removed->text.size && size < added->text.size &&
           removed->text.data[size] == added->text.data[size])
        size++;
    removed->kept_size = added->kept_size = size;
}

change_list diff_lines(struct span before, struct span after, struct arena *arena)
{
    struct arena work = {0};
    const line_list old = split_lines(before, &work);
    const line_list fresh = split_lines(after, &work);
    mark_changes((struct side){old.at, (ptrdiff_t)old.count},
                 (struct side){fresh.at, (ptrdiff_t)fresh.count}, &work);

    change_list changes = {0};
    for (size_t x = 0, y = 0; x < old.count || y < fresh.count; x++, y++) {
        const size_t first = changes.count;
        const size_t removed = list_changes(&old, &x, false, &changes, arena);
        const size_t added = list_changes(&fresh, &y, true, &changes, arena);
        for (size_t i = 0; i < removed && i < added; i++)
            pair_up(&changes.at[first + i], &changes.at[first + removed + i]);
    }
    arena->failed |= work.failed;
    arena_free(&work);
    return changes;
}
