/* NVIDIA's compiler libraries are released with the driver and bear its version, so the driver's
 * identity covers them. Its own cache is not trusted with headers. */
#include "driver/vendor.h"

#include "base/words.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "NVIDIA") != NULL;
}

/* An object is PTX, in which a function opens with "[.extern] .func [(RESULT)] NAME". */
static void list_symbols(struct span object, struct buf *needed, struct buf *defined)
{
    for (struct span line; span_split(&object, '\n', &line);) {
        const char *mark = span_starts(line, ".") ? span_find(line, ".func") : NULL;
        if (!mark)
            continue;
        struct span rest = span_trim(span_between(mark + strlen(".func"), span_end(line)));
        struct span name = span_of("");
        if (span_starts(rest, "("))
            span_split(&rest, ')', &name);
        if (span_split(&rest, '(', &name))
            words_add(span_starts(line, ".extern") ? needed : defined, span_trim(name));
    }
}

const struct vendor vendor_nvidia = {
    .name = "nvidia",
    .claims = claims,
    .ignores_line_marks = true,
    .list_symbols = list_symbols,
    .finishing = FINISHING_CUBIN,
    .worker_variables = NAME_LIST("CUDA_*", "NVIDIA_*"),
};
