#include "build/matrix.h"

static text_list values_of(const char *axis, struct span name)
{
    text_list values = {0};
    const bool has_values = name.size && *span_end(name);
    struct span rest = span_of(has_values ? span_end(name) + 1 : "");
    bool is_valid = rest.size && !span_ends(rest, ",");
    for (struct span piece; span_split(&rest, ',', &piece);) {
        const char *value = arena_copy(&tool.arena, span_trim(piece));
        is_valid &= *value != '\0';
        VEC_EACH(earlier, &values)
            if (strcmp(*earlier, value) == 0)
                die_usage("--matrix has the value '%s' twice in '%s'", value, axis);
        TOOL_PUSH(&values, value);
    }
    if (!is_valid)
        die_usage("--matrix needs a name and its values, as in TILE=8,16, not '%s'", axis);
    return values;
}

request_list matrix_expand(const struct request *request, const text_list *axes)
{
    request_list requests = {0};
    TOOL_PUSH(&requests, *request);
    VEC_EACH(axis, axes) {
        const struct span name = span_until(*axis, '=');
        const text_list values = values_of(*axis, name);
        for (const char **earlier = axes->at; earlier < axis; earlier++)
            if (span_equal(span_until(*earlier, '='), name))
                die_usage("--matrix names %.*s twice", SPAN_ARG(name));
        if (requests.count * values.count > MAX_COMBINATIONS)
            die_usage("a matrix may have at most %d combinations", MAX_COMBINATIONS);
        request_list wider = {0};
        VEC_EACH(each, &requests) {
            VEC_EACH(value, &values) {
                struct request next = *each;
                const char *definition = tool_printf("%.*s=%s", SPAN_ARG(name), *value);
                request_define(&next, definition);
                next.variant =
                    next.variant ? tool_printf("%s %s", next.variant, definition) : definition;
                next.variant_index = wider.count;
                TOOL_PUSH(&wider, next);
            }
        }
        requests = wider;
    }
    return requests;
}
