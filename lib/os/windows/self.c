#include "os/self.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/map.h"
#include "base/path.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/thread.h"
#include "os/windows/wide.h"
#include "os/windows/wine.h"

const struct usual_places usual_places = {"USERPROFILE", "LOCALAPPDATA", "APPDATA", NULL};

/* Callers keep the texts that they get, as they may keep those of getenv. So each distinct text is
 * converted once, and stays. */
static const char *lasting(const wchar_t *wide)
{
    static struct mutex mutex;
    static struct arena arena;
    static struct map texts;
    char *narrow = narrow_text(wide);
    if (!narrow)
        return NULL;
    mutex_lock(&mutex);
    const char *text = map_get(&texts, span_of(narrow));
    if (!text) {
        text = arena_copy(&arena, span_of(narrow));
        map_put(&texts, &arena, span_of(text), (void *)text);
    }
    mutex_unlock(&mutex);
    free(narrow);
    return text;
}

long process_id(void)
{
    return (long)GetCurrentProcessId();
}

const char *process_name(void)
{
    wchar_t path[4 * MAX_PATH] = L"";
    GetModuleFileNameW(NULL, path, COUNT_OF(path));
    const char *name = lasting(path);
    return name ? path_leaf(name) : "";
}

/* What guards a cache is the rights of its folder. */
const bool files_have_owners = false;

/* The statuses of files give this owner too. */
uint32_t process_user(void)
{
    return 0;
}

bool process_is_privileged(void)
{
    return false;
}

/* Its quoting is each program's own business, so only the program is told. */
bool command_line_read(struct buf *words)
{
    buf_add(words, (struct span){process_name(), strlen(process_name()) + 1});
    return !words->failed;
}

struct digest digest_unique(void)
{
    static atomic_uint calls;
    const uint64_t seed[] = {clock_wall_ns(), clock_ns(), GetCurrentProcessId(),
                             atomic_fetch_add(&calls, 1), (uintptr_t)&calls};
    return digest_of((struct span){(const char *)seed, sizeof seed});
}

const char *variable_get(const char *name)
{
    wchar_t *wide = wide_text(name);
    const DWORD size = wide ? GetEnvironmentVariableW(wide, NULL, 0) : 0;
    wchar_t *value = size ? calloc(size, sizeof *value) : NULL;
    const char *text =
        value && GetEnvironmentVariableW(wide, value, size) < size ? lasting(value) : NULL;
    free(value);
    free(wide);
    return text;
}

bool variable_set(const char *name, const char *value)
{
    wchar_t *wide_name = wide_text(name);
    wchar_t *wide_value = value ? wide_text(value) : NULL;
    const bool done =
        wide_name && (wide_value || !value) && SetEnvironmentVariableW(wide_name, wide_value);
    free(wide_name);
    free(wide_value);
    return done;
}

bool variable_set_default(const char *name, const char *value)
{
    return variable_get(name) || variable_set(name, value);
}

void variable_unset(const char *name)
{
    variable_set(name, NULL);
}

const char *variable_at(size_t index)
{
    wchar_t *all = GetEnvironmentStringsW();
    const wchar_t *at = all;
    while (at && *at && index--)
        at += wcslen(at) + 1;
    const char *text = at && *at ? lasting(at) : NULL;
    FreeEnvironmentStringsW(all);
    return text;
}

/* No program of Windows can change the host's environment, so it is read once. */
static const char *const *host_variables(void)
{
    static struct mutex mutex;
    static struct buf text;
    static struct arena arena;
    static VEC(const char *) all;
    mutex_lock(&mutex);
    if (all.count == 0) {
        wine_read_own("environ", &text);
        struct span rest = buf_span(&text);
        for (struct span variable; span_split(&rest, '\0', &variable);)
            VEC_PUSH(&arena, &all, variable.data);
        VEC_PUSH(&arena, &all, NULL);
    }
    mutex_unlock(&mutex);
    return arena.failed ? NULL : all.at;
}

const char *driver_variable_at(size_t index)
{
    if (!drivers_are_for_linux())
        return variable_at(index);
    const char *const *all = host_variables();
    return all ? all[index] : NULL;
}

const char *driver_variable(const char *name)
{
    if (!drivers_are_for_linux())
        return variable_get(name);
    for (const char *const *each = host_variables(); each && *each; each++)
        if (span_is(span_until(*each, '='), name) && (*each)[strlen(name)])
            return *each + strlen(name) + 1;
    return NULL;
}

char driver_list_separator(void)
{
    return drivers_are_for_linux() ? ':' : ';';
}

bool drivers_are_for_linux(void)
{
    return wine_host() == HOST_LINUX;
}

size_t cpu_usable_count(void)
{
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void cpu_write_model(struct buf *text)
{
    buf_printf(text, "%zu processors, model %x", cpu_usable_count(), cpu_model());
}
