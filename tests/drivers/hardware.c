#include "hardware.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_from_home(const char *name, struct hardware_setting *setting)
{
    char path[PATH_MAX];
    const char *home = getenv("HOME");
    if (!home)
        return false;
    snprintf(path, sizeof path, "%s/.%s", home, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool found = fscanf(file, "%127s", setting->text) == 1;
    fclose(file);
    return found;
}

struct hardware_setting hardware_setting(const char *name, const char *fallback)
{
    struct hardware_setting setting = {""};
    const char *variable = getenv(name);
    if (variable || !read_from_home(name, &setting))
        snprintf(setting.text, sizeof setting.text, "%s", variable ? variable : fallback);
    return setting;
}
