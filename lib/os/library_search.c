#include "os/library_search.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/path.h"
#include "os/cpu.h"
#include "os/file.h"
#include "os/self.h"

/* ---- ld.so.cache ---- */

#define LINKER_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define OLD_MAGIC "ld.so-1.7.0"

static struct span skip_old_format(struct span cache)
{
    struct cursor cursor = {.rest = cache};
    if (span_starts(cache, OLD_MAGIC)) {
        cursor_bytes(&cursor, sizeof OLD_MAGIC);
        const uint64_t size = 12 * cursor_number(&cursor, 4);
        cursor_bytes(&cursor, size + -size % 8);
    }
    return cursor.rest;
}

/* Gives "" if no complete text starts at that offset. */
static const char *text_at(struct span cache, uint64_t offset)
{
    if (offset >= cache.size || !memchr(cache.data + offset, '\0', cache.size - offset))
        return "";
    return cache.data + offset;
}

/* Adds the libraries of one level. NULL stands for those that run on any processor. */
static void add_level(struct span cache, const char *name, const char *level, struct arena *arena,
                      linker_cache_paths *paths)
{
    const char *folder = level ? arena_printf(arena, "/glibc-hwcaps/%s/", level) : NULL;
    struct cursor cursor = {.rest = span_after(cache, strlen(LINKER_CACHE_MAGIC))};
    const uint64_t count = cursor_number(&cursor, 4);
    cursor_bytes(&cursor, 24);
    for (uint64_t i = 0; i < count && !cursor.failed; i++) {
        cursor_bytes(&cursor, 4);
        const uint64_t name_offset = cursor_number(&cursor, 4);
        const uint64_t path_offset = cursor_number(&cursor, 4);
        cursor_bytes(&cursor, 4);
        const uint64_t capabilities = cursor_number(&cursor, 8);
        if (cursor.failed || strcmp(text_at(cache, name_offset), name) != 0)
            continue;
        const char *path = text_at(cache, path_offset);
        if (folder ? capabilities && strstr(path, folder) : !capabilities)
            VEC_PUSH(arena, paths, path);
    }
}

/* Lists the libraries of that name, the best first. `levels` names folders of glibc-hwcaps, and
 * ends in NULL. The libraries in those come first, and then the plain ones. Some may be for another
 * kind of machine. */
static void linker_cache_find(struct span cache, const char *name, const char *const *levels,
                              struct arena *arena, linker_cache_paths *paths)
{
    /* If the file starts in the old format, the dynamic linker ignores its glibc-hwcaps entries. */
    const bool has_levels = span_starts(cache, LINKER_CACHE_MAGIC);
    cache = skip_old_format(cache);
    if (!span_starts(cache, LINKER_CACHE_MAGIC))
        return;
    for (; has_levels && *levels; levels++)
        add_level(cache, name, *levels, arena, paths);
    add_level(cache, name, NULL, arena, paths);
}

/* ---- A library's file ---- */

enum {
    MAX_TABLE_SIZE = 1 << 20
};

/* The link editor's name for the header of the file that this code is in. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

struct reader {
    int fd;
    struct arena *arena;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    bool failed;
};

/* Reads a part of the file into memory that is aligned for any type. If it cannot read all of it,
 * the result is empty and `failed` is set. */
static struct span read_table(struct reader *reader, uint64_t offset, uint64_t size)
{
    char *table = size <= MAX_TABLE_SIZE ? arena_alloc(reader->arena, size + 1) : NULL;
    if (table && file_read_at(reader->fd, table, size, offset) == (ssize_t)size)
        return (struct span){table, size};
    reader->failed = true;
    return (struct span){NULL, 0};
}

static const char *read_elf_text(struct reader *reader, uint64_t address)
{
    char text[2 * PATH_MAX];
    for (size_t i = 0; i < reader->segment_count; i++) {
        const ElfW(Phdr) *segment = &reader->segments[i];
        const uint64_t within = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || within >= segment->p_filesz)
            continue;
        const ssize_t size =
            file_read_at(reader->fd, text, sizeof text, segment->p_offset + within);
        if (size > 0 && memchr(text, '\0', (size_t)size))
            return arena_copy(reader->arena, span_of(text));
    }
    reader->failed = true;
    return "";
}

static void read_file_dynamic(struct reader *reader, struct span table,
                              struct loaded_library *library)
{
    const ElfW(Dyn) *items = (const void *)table.data;
    size_t count = 0;
    uint64_t strings = 0;
    for (; count < table.size / sizeof *items && items[count].d_tag != DT_NULL; count++)
        if (items[count].d_tag == DT_STRTAB)
            strings = items[count].d_un.d_ptr;
    for (size_t i = 0; i < count; i++) {
        const uint64_t address = strings + items[i].d_un.d_val;
        if (items[i].d_tag == DT_SONAME)
            library->name = read_elf_text(reader, address);
        else if (items[i].d_tag == DT_NEEDED)
            VEC_PUSH(reader->arena, &library->needs, read_elf_text(reader, address));
        else if (items[i].d_tag == DT_RPATH)
            library->rpath = read_elf_text(reader, address);
        else if (items[i].d_tag == DT_RUNPATH)
            library->runpath = read_elf_text(reader, address);
    }
}

static bool read_library(struct reader *reader, struct loaded_library *library)
{
    ElfW(Ehdr) header;
    if (file_read_at(reader->fd, (char *)&header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, __ehdr_start.e_ident, EI_DATA + 1) != 0 ||
        header.e_machine != __ehdr_start.e_machine || header.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    library->layout = read_table(reader, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)));
    reader->segments = (const void *)library->layout.data;
    reader->segment_count = library->layout.size / sizeof(ElfW(Phdr));
    for (size_t i = 0; i < reader->segment_count; i++) {
        const ElfW(Phdr) *segment = &reader->segments[i];
        if (segment->p_type == PT_DYNAMIC)
            read_file_dynamic(reader, read_table(reader, segment->p_offset, segment->p_filesz),
                              library);
        else if (segment->p_type == PT_NOTE && library->build_id.size == 0)
            library->build_id =
                loaded_build_id(read_table(reader, segment->p_offset, segment->p_filesz),
                                segment->p_align == 8 ? 8 : 4);
    }
    return !reader->failed;
}

bool library_file_read(const char *path, struct arena *arena, struct loaded_library *library,
                       struct error *error)
{
    struct file_status status;
    struct reader reader = {.fd = file_open_regular(path, &status, error), .arena = arena};
    if (reader.fd < 0)
        return false;
    *library = (struct loaded_library){.path = path, .name = path_leaf(path)};
    const bool done = read_library(&reader, library);
    close(reader.fd);
    return done || fail(error, FAULT_INVALID, "%s is no library for this machine", path);
}

/* ---- The search ---- */

#define LIBRARY_PATH "LD_LIBRARY_PATH"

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

static void prepare_search(struct library_search *search)
{
    if (search->is_ready)
        return;
    search->is_ready = true;
    loaded_all(0, search->arena, &search->loaded);
    search->library_path = first_library_path(search);

    char path[PATH_MAX];
    const ssize_t size = readlink(PATH_OF_OWN_PROGRAM, path, sizeof path);
    if (size > 0 && library_file_read(PATH_OF_OWN_PROGRAM, search->arena, &search->program, NULL))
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
                         const struct library_chain *requester, struct loaded_library *found)
{
    if (strchr(name, '/'))
        return library_search_open(search, name, found);
    prepare_search(search);
    const struct loaded_library *loaded = loaded_find(&search->loaded, name);
    if (loaded) {
        *found = *loaded;
        return true;
    }
    if (!requester->library->runpath) {
        for (const struct library_chain *link = requester; link; link = link->loader)
            if (try_rpath(search, link->library, name, found))
                return true;
        if (try_rpath(search, &search->program, name, found))
            return true;
    }
    return try_list(search, search->library_path, &search->program, name, found) ||
           try_list(search, requester->library->runpath, requester->library, name, found) ||
           try_cache(search, name, found) ||
           try_list(search, "/$LIB:/usr/$LIB:/lib:/usr/lib", &search->program, name, found);
}

bool library_search_open(struct library_search *search, const char *path,
                         struct loaded_library *found)
{
    prepare_search(search);
    VEC_EACH(library, &search->loaded) {
        if (strcmp(library->path, path) == 0) {
            *found = *library;
            return true;
        }
    }
    return try_file(search, path, found);
}
