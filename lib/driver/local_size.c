#include "driver/local_size.h"

static bool holds(struct span list, struct span wanted)
{
    for (struct span size; span_split(&list, ' ', &size);)
        if (span_equal(size, wanted))
            return true;
    return false;
}

void local_sizes_add(struct buf *list, struct span more)
{
    for (struct span size; span_split(&more, ' ', &size);)
        if (!holds(buf_span(list), size))
            buf_printf(list, "%s%.*s", list->size ? " " : "", SPAN_ARG(size));
}

bool local_sizes_cover(struct span list, struct span wanted)
{
    for (struct span size; span_split(&wanted, ' ', &size);)
        if (!holds(list, size))
            return false;
    return true;
}

void local_sizes_intersect(struct buf *list, struct span other)
{
    struct buf common = {.failed = list->failed};
    struct span rest = buf_span(list);
    for (struct span size; span_split(&rest, ' ', &size);)
        if (holds(other, size))
            local_sizes_add(&common, size);
    buf_free(list);
    *list = common;
}
