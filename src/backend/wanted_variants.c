#include "backend/wanted_variants.h"

#include "base/record.h"
#include "base/words.h"
#include "jobs/queue.h"
#include "opencl/shape.h"

bool wanted_next(struct span *rest, struct wanted_variant *variant)
{
    struct shape shape;
    while (span_split(rest, '\n', &variant->shape))
        if (span_split(&variant->shape, ' ', &variant->kernel) &&
            shape_parse(variant->shape, &shape))
            return true;
    return false;
}

bool wanted_hold(struct span wanted_list, struct wanted_variant variant)
{
    for (struct span shape, kernel; span_split(&wanted_list, '\n', &shape);)
        if (span_split(&shape, ' ', &kernel) && span_equal(kernel, variant.kernel) &&
            span_equal(shape, variant.shape))
            return true;
    return false;
}

void wanted_add(struct buf *wanted_list, struct wanted_variant variant)
{
    if (!wanted_hold(buf_span(wanted_list), variant))
        buf_printf(wanted_list, "%.*s %.*s\n", SPAN_ARG(variant.kernel), SPAN_ARG(variant.shape));
}

static void add_sizes(struct buf *wanted_list, struct span kernel, struct span sizes, bool again)
{
    for (struct span size; span_split(&sizes, ' ', &size);) {
        struct shape shape = {0};
        struct span number;
        for (size_t i = 0; i < COUNT_OF(shape.size) && span_split(&size, ',', &number); i++)
            parse_number(number, &shape.size[i]);
        for (shape.small_grid = 0; shape.small_grid <= 1; shape.small_grid++) {
            const struct shape_name name = shape_name(&shape);
            if (again || !words_hold(record_get(kernel, "launches"), span_of(name.text)))
                wanted_add(wanted_list,
                           (struct wanted_variant){record_get(kernel, "name"), span_of(name.text)});
        }
    }
}

void wanted_add_sizes(struct buf *wanted_list, struct span kernels, struct span local_sizes)
{
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        add_sizes(wanted_list, kernel, local_sizes, true);
}

void wanted_add_asked(struct buf *wanted_list, struct span kernels,
                      const struct step_request *request)
{
    struct cursor cursor = {.rest = kernels};
    wanted_add_sizes(wanted_list, kernels, span_of(request->local_sizes));
    for (struct span kernel;
         request->required_sizes && record_next_named(&cursor, "kernel", &kernel);)
        add_sizes(wanted_list, kernel, record_get(kernel, "required-size"), false);
}

void wanted_add_present(struct buf *wanted_list, struct span kernels)
{
    static const char *const lists[] = {"variants", "launches"};
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        add_sizes(wanted_list, kernel, record_get(kernel, "local-sizes"), true);
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            struct span rest = record_get(kernel, lists[i]);
            for (struct span shape; span_split(&rest, ' ', &shape);)
                wanted_add(wanted_list, (struct wanted_variant){record_get(kernel, "name"), shape});
        }
    }
}

void wanted_add_noted(struct buf *wanted_list, struct span notes)
{
    for (struct span line; span_split(&notes, '\n', &line);) {
        struct wanted_variant variant;
        if (!span_starts(line, NOTE_LAUNCH))
            continue;
        line = span_after(line, strlen(NOTE_LAUNCH));
        if (wanted_next(&line, &variant))
            wanted_add(wanted_list, variant);
    }
}

struct span wanted_kernel(struct wanted_variant variant, struct span kernels)
{
    struct cursor cursor = {.rest = kernels};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        if (span_equal(record_get(kernel, "name"), variant.kernel))
            return kernel;
    return span_of("");
}

bool wanted_any_open(struct span wanted_list, struct span kernels)
{
    for (struct wanted_variant variant; wanted_next(&wanted_list, &variant);) {
        const struct span kernel = wanted_kernel(variant, kernels);
        const char *list = span_starts(variant.shape, SHAPE_AUTO) ? "launches" : "variants";
        if (kernel.size && !words_hold(record_get(kernel, list), variant.shape))
            return true;
    }
    return false;
}
