#include "backend/assumptions.h"

#include "base/words.h"
#include "cli/tool.h"

bool assumptions_write(struct buf *assumes, const struct mentions *mentions, macro_answer *value,
                       const void *data, struct error *why)
{
    const struct span all_names =
        span_of(arena_copy(&tool.arena, buf_span(&mentions->device_macros)));
    struct span names = all_names;
    for (struct span name; span_split(&names, ' ', &name);) {
        const char *text = value(data, name, all_names);
        if (!text)
            return fail(why, FAULT_SYSTEM, "the compiler did not tell whether it defines %.*s",
                        SPAN_ARG(name));
        words_add(assumes, span_of(tool_printf("%.*s=%s", SPAN_ARG(name), text)));
    }
    return true;
}
