#include "base/words.h"

bool words_hold(struct span list, struct span word)
{
    for (struct span held; span_split(&list, ' ', &held);)
        if (span_equal(held, word))
            return true;
    return false;
}

void words_add(struct buf *list, struct span more)
{
    for (struct span word; span_split(&more, ' ', &word);)
        if (!words_hold(buf_span(list), word))
            buf_printf(list, "%s%.*s", list->size ? " " : "", SPAN_ARG(word));
}

bool words_cover(struct span list, struct span wanted)
{
    for (struct span word; span_split(&wanted, ' ', &word);)
        if (!words_hold(list, word))
            return false;
    return true;
}

void words_intersect(struct buf *list, struct span other)
{
    struct buf common = {.failed = list->failed};
    struct span rest = buf_span(list);
    for (struct span word; span_split(&rest, ' ', &word);)
        if (words_hold(other, word))
            words_add(&common, word);
    buf_free(list);
    *list = common;
}

size_t words_count(struct span list)
{
    size_t count = 0;
    for (struct span word; span_split(&list, ' ', &word);)
        count++;
    return count;
}
