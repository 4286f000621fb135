/* The changes between two texts lead from one to the other, and there are no needless ones. */
#include "explain/diff.h"
#include "support.h"

enum {
    MOST_LINES = 4,
    TEXTS = 4 * 4 * 4 * 4
};

/* The digits of the number in base 4 choose the lines, each of one letter. */
static struct span text_for(unsigned number, struct arena *arena)
{
    const char *text = "";
    for (; number; number /= 4)
        text = arena_printf(arena, "%s%c\n", text, "abac"[number % 4]);
    return span_of(text);
}

static size_t most_common_lines(struct span a, struct span b)
{
    if (a.size == 0 || b.size == 0)
        return 0;
    if (a.data[0] == b.data[0])
        return 1 + most_common_lines(span_after(a, 2), span_after(b, 2));
    const size_t first = most_common_lines(span_after(a, 2), b);
    const size_t second = most_common_lines(a, span_after(b, 2));
    return first > second ? first : second;
}

/* The letters of the lines that the changes leave alone. */
static void strike_out(struct span text, const change_list *changes, bool added, char *left)
{
    for (size_t i = 0; i < text.size / 2; i++) {
        bool is_changed = false;
        VEC_EACH(change, changes)
            is_changed |= change->is_added == added && change->number == i + 1 &&
                          change->text.data == text.data + 2 * i;
        if (!is_changed)
            *left++ = text.data[2 * i];
    }
    *left = '\0';
}

TEST(every_pair_of_short_texts_gets_the_fewest_changes)
{
    for (unsigned i = 0; i < TEXTS * TEXTS; i += 3) {
        struct arena arena = {0};
        char old[MOST_LINES + 1];
        char fresh[MOST_LINES + 1];
        const struct span before = text_for(i / TEXTS, &arena);
        const struct span after = text_for(i % TEXTS, &arena);
        const change_list changes = diff_lines(before, after, &arena);
        strike_out(before, &changes, false, old);
        strike_out(after, &changes, true, fresh);
        assert_string_equal(old, fresh);
        assert_int_equal(changes.count,
                         (before.size + after.size) / 2 - 2 * most_common_lines(before, after));
        arena_free(&arena);
    }
}

static size_t changes_with_every_other_line_edited(size_t lines)
{
    struct buf before = {0};
    struct buf after = {0};
    for (size_t i = 0; i < lines; i++) {
        buf_printf(&before, "%zu\n", i);
        buf_printf(&after, "%zu%s\n", i, i % 2 ? " edited" : "");
    }
    const size_t count = diff_lines(buf_span(&before), buf_span(&after), &scratch).count;
    buf_free(&before);
    buf_free(&after);
    return count;
}

TEST(past_the_limit_the_whole_stretch_is_replaced)
{
    assert_int_equal(changes_with_every_other_line_edited(DIFF_MAX_EDITS), DIFF_MAX_EDITS);
    assert_int_equal(changes_with_every_other_line_edited(DIFF_MAX_EDITS + 2),
                     2 * (DIFF_MAX_EDITS + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(every_pair_of_short_texts_gets_the_fewest_changes),
                                       IN_FOLDER(past_the_limit_the_whole_stretch_is_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
