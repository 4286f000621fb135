#include "explain/inputs.h"

#include "build/describe.h"
#include "tool.h"

struct inputs inputs_of_stored(const struct stored *stored)
{
    return (struct inputs){
        .key = stored->key,
        .meta = stored->meta,
        .source = stored_section(stored, SECTION_SOURCE),
        .key_fields = stored_section(stored, SECTION_KEY),
        .target = stored_section(stored, SECTION_TARGET),
        .includes = stored_section(stored, SECTION_INCLUDES),
        .kernels = stored_section(stored, SECTION_KERNELS),
    };
}

struct inputs inputs_of_build(const struct build *build, const struct result *result)
{
    struct buf includes = {0};
    describe_includes(&includes, &build->scan);
    return (struct inputs){
        .key = result->key,
        .meta = describe_meta(build, result, &tool.arena),
        .source = build->recipe.source,
        .key_fields = buf_span(&result->key_fields),
        .target = buf_span(&result->target->fields),
        .includes = tool_keep(&includes),
        .kernels = buf_span(&result->kernels),
    };
}
