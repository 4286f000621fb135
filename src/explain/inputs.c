#include "explain/inputs.h"

#include "cli/tool.h"
#include "flow/describe.h"

struct inputs inputs_of_stored(const struct stored *stored)
{
    struct recipe recipe;
    recipe_read_extras(stored_section(stored, SECTION_RECIPE), &recipe);
    return (struct inputs){
        .key = stored->key,
        .meta = stored->meta,
        .source = stored_section(stored, SECTION_SOURCE),
        .key_fields = stored_section(stored, SECTION_KEY),
        .target = stored_section(stored, SECTION_TARGET),
        .includes = stored_section(stored, SECTION_INCLUDES),
        .kernel_names = stored->kernel_names,
        .headers = stored_section(stored, SECTION_HEADERS),
        .embedded = recipe.embedded,
    };
}

struct inputs inputs_of_build(const struct build *build, const struct result *result)
{
    struct buf includes = {0};
    struct buf headers = {0};
    describe_includes(&includes, &build->plan->scan);
    describe_headers(&headers, &build->plan->scan);
    return (struct inputs){
        .key = result->key,
        .meta = describe_meta(build, result, &tool.arena),
        .source = build->plan->recipe.source,
        .key_fields = result->key_fields,
        .target = buf_span(&result->target->fields),
        .includes = tool_keep(&includes),
        .headers = tool_keep(&headers),
        .embedded = build->plan->recipe.embedded,
    };
}

void say_changed(difference_list *differences, struct difference difference)
{
    VEC_EACH(earlier, differences)
        if (strcmp(earlier->sentence, difference.sentence) == 0)
            return;
    if (!difference.before.data || !difference.after.data)
        difference.file = NULL;
    TOOL_PUSH(differences, difference);
}

void say(difference_list *differences, const char *sentence)
{
    say_changed(differences, (struct difference){.sentence = sentence});
}
