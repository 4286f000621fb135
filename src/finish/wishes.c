#include "finish/wishes.h"

#include "base/record.h"
#include "base/words.h"
#include "driver/variants.h"

bool wishes_next(struct span *rest, struct wish *wish)
{
    struct shape shape;
    while (span_split(rest, '\n', &wish->shape))
        if (span_split(&wish->shape, ' ', &wish->kernel) && shape_parse(wish->shape, &shape))
            return true;
    return false;
}

bool wishes_hold(struct span wishes, struct wish wish)
{
    for (struct span shape, kernel; span_split(&wishes, '\n', &shape);)
        if (span_split(&shape, ' ', &kernel) && span_equal(kernel, wish.kernel) &&
            span_equal(shape, wish.shape))
            return true;
    return false;
}

void wishes_add(struct buf *wishes, struct wish wish)
{
    if (!wishes_hold(buf_span(wishes), wish))
        buf_printf(wishes, "%.*s %.*s\n", SPAN_ARG(wish.kernel), SPAN_ARG(wish.shape));
}

static void add_sizes(struct buf *wishes, struct span kernel, struct span sizes, bool again)
{
    for (struct span size; span_split(&sizes, ' ', &size);) {
        struct shape shape = {0};
        struct span number;
        for (size_t i = 0; i < COUNT_OF(shape.size) && span_split(&size, ',', &number); i++)
            parse_number(number, &shape.size[i]);
        for (shape.small_grid = 0; shape.small_grid <= 1; shape.small_grid++) {
            const struct shape_name name = shape_name(&shape);
            if (again || !words_hold(record_get(kernel, "launches"), span_of(name.text)))
                wishes_add(wishes, (struct wish){record_get(kernel, "name"), span_of(name.text)});
        }
    }
}

void wishes_add_sizes(struct buf *wishes, struct span kernels, struct span local_sizes)
{
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        add_sizes(wishes, kernel, local_sizes, true);
}

void wishes_add_required(struct buf *wishes, struct span kernels)
{
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        add_sizes(wishes, kernel, record_get(kernel, "required-size"), false);
}

void wishes_add_present(struct buf *wishes, struct span kernels)
{
    static const char *const lists[] = {"variants", "launches"};
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        add_sizes(wishes, kernel, record_get(kernel, "local-sizes"), true);
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            struct span rest = record_get(kernel, lists[i]);
            for (struct span shape; span_split(&rest, ' ', &shape);)
                wishes_add(wishes, (struct wish){record_get(kernel, "name"), shape});
        }
    }
}

struct span wish_kernel(struct wish wish, struct span kernels)
{
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        if (span_equal(record_get(kernel, "name"), wish.kernel))
            return kernel;
    return span_of("");
}

bool wishes_any_open(struct span wishes, struct span kernels)
{
    for (struct wish wish; wishes_next(&wishes, &wish);) {
        const struct span kernel = wish_kernel(wish, kernels);
        const char *list = span_starts(wish.shape, SHAPE_AUTO) ? "launches" : "variants";
        if (kernel.size && !words_hold(record_get(kernel, list), wish.shape))
            return true;
    }
    return false;
}
