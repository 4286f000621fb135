#include "keys.h"

#include "support.h"

const char *key_of(const char *source, const char *option_text)
{
    struct options options = {0};
    struct scan scan = {0};
    struct cause cause = {0};
    struct buf recipe = {0};
    struct buf fields = {0};
    options_parse(&options, &scratch, option_text, false);
    scan_run(&scan, &(struct scan_input){.source = span_of(source), .options = &options}, &cause);
    if (options.unknown)
        because(&cause, REASON_UNKNOWN_OPTION, "%s", options.unknown);
    key_write_recipe(&recipe, "build", &scan, "/directory");
    const struct digest key = key_finish(&fields, buf_span(&recipe), digest_of(span_of("target")));
    buf_free(&recipe);
    buf_free(&fields);
    scan_free(&scan);
    if (cause.reason != REASON_NONE)
        return arena_printf(&scratch, "%s: %s", reason_name(cause.reason), cause.text);
    return arena_printf(&scratch, "%s", digest_hex(key).text);
}
