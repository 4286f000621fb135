#include "os/library_search.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/path.h"
#include "os/cpu.h"
#include "os/file.h"
#include "os/library_file.h"
#include "os/linker_cache.h"
#include "os/self.h"

#define LIBRARY_PATH "LD_LIBRARY_PATH"
#define PROGRAM "/proc/self/exe"

enum {
    MAX_FILE_SIZE = 64 << 20
};

/* The result is empty if the file cannot be read. */
static struct span read_whole(struct library_search *search, const char *path)
{
    struct buf content = {0};
    struct span copy = span_of("");
    struct error error;
    if (file_read(path, MAX_FILE_SIZE, &content, &error))
        copy = (struct span){arena_copy(search->arena, buf_span(&content)), content.size};
    else if (file_allows(path, MAY_READ))
        search->trouble = error;
    buf_free(&content);
    return search->arena->failed ? span_of("") : copy;
}

/* Gives LD_LIBRARY_PATH as it was when the process started. The dynamic linker read it then, and
 * ignores any later change. */
static const char *first_library_path(struct library_search *search)
{
    const char *value = NULL;
    bool is_intact = false;
    struct span rest =
        process_is_privileged() ? span_of("") : read_whole(search, "/proc/self/environ");
    for (struct span variable; span_split(&rest, '\0', &variable);) {
        is_intact |= span_has_any(variable, "=");
        if (span_starts(variable, LIBRARY_PATH "="))
            value = variable.data + strlen(LIBRARY_PATH "=");
    }
    /* Some servers overwrite their first environment with the title that `ps` shows. */
    return is_intact ? value : variable_get(LIBRARY_PATH);
}

static void prepare(struct library_search *search)
{
    if (search->is_ready)
        return;
    search->is_ready = true;
    loaded_all(0, search->arena, &search->loaded);
    search->library_path = first_library_path(search);

    char path[PATH_MAX];
    const ssize_t size = readlink(PROGRAM, path, sizeof path);
    if (size > 0 && library_file_read(PROGRAM, search->arena, &search->program, NULL))
        search->program.path = arena_copy(search->arena, (struct span){path, (size_t)size});
    else
        search->program = (struct loaded_library){.path = ""};
}

/* The linker passes over a file that it may not read, or that is for another machine. */
static bool try_file(struct library_search *search, const char *path, struct loaded_library *found)
{
    struct error error;
    if (library_file_read(path, search->arena, found, &error))
        return true;
    if (error.fault != FAULT_ABSENT && error.fault != FAULT_INVALID && file_allows(path, MAY_READ))
        search->trouble = error;
    return false;
}

static bool try_folder(struct library_search *search, const char *folder, const char *name,
                       struct loaded_library *found)
{
    for (const char *const *level = cpu_library_folders(); *level; level++)
        if (try_file(search,
                     arena_printf(search->arena, "%s/glibc-hwcaps/%s/%s", folder, *level, name),
                     found))
            return true;
    return try_file(search, arena_printf(search->arena, "%s/%s", folder, name), found);
}

/* The folder of the C library, relative to the root or to /usr, such as "lib/x86_64-linux-gnu". */
static const char *system_folder(struct library_search *search)
{
    const struct loaded_library *libc = loaded_find(&search->loaded, "libc.so.6");
    const char *folder = libc ? path_folder(search->arena, libc->path) : "";
    if (span_starts(span_of(folder), "/usr/lib"))
        folder += strlen("/usr");
    return span_starts(span_of(folder), "/lib") ? folder + 1 : "lib";
}

static void replace_token(struct buf *text, const char *braced, const char *plain,
                          const char *value)
{
    buf_replace(text, braced, value);
    buf_replace(text, plain, value);
}

/* Searches a list of folders, which may be NULL. In the list, $ORIGIN stands for the folder of
 * `owner`. */
static bool try_list(struct library_search *search, const char *list,
                     const struct loaded_library *owner, const char *name,
                     struct loaded_library *found)
{
    if (!list || !*list)
        return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives an address as a number
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    struct buf text = {0};
    buf_printf(&text, "%s:", list);
    if (list == search->library_path)
        buf_replace(&text, ";", ":");
    replace_token(&text, "${LIB}", "$LIB", system_folder(search));
    replace_token(&text, "${PLATFORM}", "$PLATFORM", platform ? platform : "");
    replace_token(&text, "${ORIGIN}", "$ORIGIN", path_folder(search->arena, owner->path));
    search->arena->failed |= text.failed;

    bool is_found = false;
    struct span rest = buf_span(&text);
    for (struct span folder; !is_found && span_split(&rest, ':', &folder);)
        is_found =
            try_folder(search, folder.size ? arena_copy(search->arena, folder) : ".", name, found);
    buf_free(&text);
    return is_found;
}

/* A RUNPATH turns off the RPATH of the same file. */
static bool try_rpath(struct library_search *search, const struct loaded_library *owner,
                      const char *name, struct loaded_library *found)
{
    return !owner->runpath && try_list(search, owner->rpath, owner, name, found);
}

static bool try_cache(struct library_search *search, const char *name, struct loaded_library *found)
{
    if (!search->cache.data)
        search->cache = read_whole(search, "/etc/ld.so.cache");
    linker_cache_paths paths = {0};
    linker_cache_find(search->cache, name, cpu_library_folders(), search->arena, &paths);
    VEC_EACH(path, &paths)
        if (try_file(search, *path, found))
            return true;
    return false;
}

bool library_search_find(struct library_search *search, const char *name,
                         const struct library_chain *asker, struct loaded_library *found)
{
    if (strchr(name, '/'))
        return library_search_open(search, name, found);
    prepare(search);
    const struct loaded_library *loaded = loaded_find(&search->loaded, name);
    if (loaded) {
        *found = *loaded;
        return true;
    }
    if (!asker->library->runpath) {
        for (const struct library_chain *link = asker; link; link = link->loader)
            if (try_rpath(search, link->library, name, found))
                return true;
        if (try_rpath(search, &search->program, name, found))
            return true;
    }
    return try_list(search, search->library_path, &search->program, name, found) ||
           try_list(search, asker->library->runpath, asker->library, name, found) ||
           try_cache(search, name, found) ||
           try_list(search, "/$LIB:/usr/$LIB:/lib:/usr/lib", &search->program, name, found);
}

bool library_search_open(struct library_search *search, const char *path,
                         struct loaded_library *found)
{
    prepare(search);
    VEC_EACH(library, &search->loaded) {
        if (strcmp(library->path, path) == 0) {
            *found = *library;
            return true;
        }
    }
    return try_file(search, path, found);
}
