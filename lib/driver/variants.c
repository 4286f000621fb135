#include "driver/variants.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/record.h"
#include "base/words.h"

enum {
    LARGE_GRID = 65535
};

bool is_small_grid(const uint64_t *global)
{
    return global[0] < LARGE_GRID && global[1] < LARGE_GRID && global[2] < LARGE_GRID;
}

struct shape shape_of_launch(uint32_t dimensions, const size_t *offset, const size_t *global,
                             const size_t *local)
{
    struct shape shape = {.size = {1, 1, 1}, .automatic = !local, .small_grid = local != NULL};
    for (uint32_t i = 0; i < dimensions && i < COUNT_OF(shape.size); i++) {
        shape.size[i] = local ? local[i] : global[i];
        shape.has_offset |= offset && offset[i];
        shape.small_grid &= global[i] < LARGE_GRID;
    }
    return shape;
}

struct shape_name shape_name(const struct shape *shape)
{
    struct shape_name name;
    snprintf(name.text, sizeof name.text, "%s%" PRIu64 "-%" PRIu64 "-%" PRIu64 "%s%s",
             shape->automatic ? SHAPE_AUTO : "", shape->size[0], shape->size[1], shape->size[2],
             shape->has_offset ? "" : SHAPE_NO_OFFSET, shape->small_grid ? SHAPE_SMALL_GRID : "");
    return name;
}

bool shape_parse(struct span name, struct shape *shape)
{
    *shape = (struct shape){.automatic = span_starts(name, SHAPE_AUTO),
                            .has_offset = !span_find(name, SHAPE_NO_OFFSET),
                            .small_grid = span_ends(name, SHAPE_SMALL_GRID)};
    struct span rest = span_after(name, shape->automatic ? strlen(SHAPE_AUTO) : 0);
    struct span digits;
    for (size_t i = 0; i < COUNT_OF(shape->size); i++)
        if (!span_split(&rest, '-', &digits) || !parse_number(digits, &shape->size[i]) ||
            shape->size[i] == 0)
            return false;
    return span_is(name, shape_name(shape).text);
}

/* The binary holds files called /KERNEL/VARIANT/KERNEL.so. Searching for their names, unlike
 * parsing, works with every version of the format. The generic code is the variant 0-0-0. */
static void list_variants(struct span binary, const char *kernel, struct buf *variants)
{
    struct buf folder = {0};
    buf_printf(&folder, "/%s/", kernel);
    for (const char *found; !folder.failed && (found = span_find(binary, folder.data));) {
        binary = span_between(found + folder.size, span_end(binary));
        struct span name = {binary.data, 0};
        while (name.size < binary.size &&
               (is_digit(name.data[name.size]) || is_letter(name.data[name.size]) ||
                name.data[name.size] == '-'))
            name.size++;
        const struct span file = span_after(binary, name.size);
        if (name.size && is_digit(name.data[0]) && name.data[0] != '0' && span_starts(file, "/") &&
            span_starts(span_after(file, 1), kernel) &&
            span_starts(span_after(file, 1 + strlen(kernel)), ".so"))
            words_add(variants, name);
    }
    variants->failed |= folder.failed;
    buf_free(&folder);
}

void variants_describe(struct buf *kernel, struct span binary)
{
    struct buf variants = {0};
    struct buf sizes = {0};
    list_variants(binary, record_text(buf_span(kernel), "name"), &variants);
    struct span rest = buf_span(&variants);
    for (struct span name; span_split(&rest, ' ', &name);) {
        struct shape shape;
        if (!shape_parse(name, &shape) || shape.has_offset || shape.small_grid)
            continue;
        shape.small_grid = true;
        if (words_hold(buf_span(&variants), span_of(shape_name(&shape).text)))
            buf_printf(&sizes, "%s%" PRIu64 ",%" PRIu64 ",%" PRIu64, sizes.size ? " " : "",
                       shape.size[0], shape.size[1], shape.size[2]);
    }
    record_set(kernel, "local-sizes", buf_span(&sizes));
    record_set(kernel, "variants", buf_span(&variants));
    kernel->failed |= variants.failed || sizes.failed;
    buf_free(&variants);
    buf_free(&sizes);
}

bool variants_are_full(struct span kernel)
{
    return words_count(record_get(kernel, "variants")) >= MAX_VARIANTS ||
           words_count(record_get(kernel, "launches")) >= MAX_LAUNCHES;
}

bool variants_lack(struct span kernel, const char *shape)
{
    return kernel.size && !words_hold(record_get(kernel, "variants"), span_of(shape)) &&
           !words_hold(record_get(kernel, "launches"), span_of(shape)) &&
           !variants_are_full(kernel);
}
