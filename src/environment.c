#include "environment.h"

#include <unistd.h>

#include "tool.h"

static VEC(const char *) saved;

void environment_save(void)
{
    for (char **variable = environ; *variable; variable++)
        TOOL_PUSH(&saved, arena_copy(&tool.arena, span_of(*variable)));
}

static bool is_overridden(const char *variable, struct span overrides)
{
    const size_t name_size = strcspn(variable, "=") + 1;
    for (struct span item; span_split(&overrides, '\0', &item);)
        if (strncmp(item.data, variable, name_size) == 0)
            return true;
    return false;
}

char **environment_with(struct span overrides)
{
    VEC(char *) variables = {0};
    VEC_EACH(variable, &saved)
        if (!is_overridden(*variable, overrides))
            TOOL_PUSH(&variables, (char *)*variable);
    for (struct span item; span_split(&overrides, '\0', &item);)
        TOOL_PUSH(&variables, (char *)item.data);
    TOOL_PUSH(&variables, NULL);
    return variables.at;
}
