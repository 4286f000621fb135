/* The libraries of this process: its DLLs or, under Wine, the host's libraries. */

#include "os/loaded.h"

#include <stdlib.h>

#include "base/path.h"
#include "os/elf.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/library_search.h"
#include "os/windows/wide.h"
#include "os/windows/wine.h"

#include <psapi.h>

/* Empty for no module. */
static const char *path_of_module(HMODULE module, struct arena *arena)
{
    wchar_t wide[4 * MAX_PATH] = L"";
    if (!module || !GetModuleFileNameW(module, wide, COUNT_OF(wide)))
        return "";
    return path_tidy(arena, narrow_copy(arena, wide));
}

static struct loaded_library read_dll(HMODULE module, uintptr_t address, struct arena *arena)
{
    const char *base = (const char *)module;
    const IMAGE_NT_HEADERS *header =
        (const void *)(base + ((const IMAGE_DOS_HEADER *)module)->e_lfanew);
    /* The file's header has the time of the link and the sizes. Loading changes neither. */
    const char *layout =
        arena_printf(arena, "%lx %lx %lx", (unsigned long)header->FileHeader.TimeDateStamp,
                     (unsigned long)header->OptionalHeader.SizeOfImage,
                     (unsigned long)header->OptionalHeader.CheckSum);
    struct loaded_library library = {.path = path_of_module(module, arena),
                                     .layout = span_of(layout),
                                     .holds_address = address - (uintptr_t)base <
                                                      header->OptionalHeader.SizeOfImage};
    library.name = path_leaf(library.path);
    const DWORD imports =
        header->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    /* An import may spell a DLL's name in any case. */
    for (const IMAGE_IMPORT_DESCRIPTOR *each = (const void *)(base + imports);
         imports && each->Name; each++)
        VEC_PUSH(arena, &library.needs,
                 path_leaf(path_of_module(GetModuleHandleA(base + each->Name), arena)));
    return library;
}

typedef VEC(HMODULE) module_list;

/* The caller frees each one. Until then, no other thread can unload it. */
static module_list hold_modules(struct arena *arena)
{
    enum {
        MOST_MODULES = 2048
    };
    HMODULE *modules = arena_alloc(arena, MOST_MODULES * sizeof(HMODULE));
    module_list held = {modules, 0, MOST_MODULES};
    DWORD size = 0;
    if (!modules ||
        !EnumProcessModules(GetCurrentProcess(), modules, MOST_MODULES * sizeof(HMODULE), &size))
        return held;
    for (size_t i = 0; i < size / sizeof(HMODULE) && i < MOST_MODULES; i++)
        if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const wchar_t *)modules[i],
                               &held.at[held.count]))
            held.count++;
    return held;
}

static void list_modules(uintptr_t address, struct arena *arena, loaded_libraries *all)
{
    const module_list modules = hold_modules(arena);
    VEC_EACH(module, &modules) {
        VEC_PUSH(arena, all, read_dll(*module, address, arena));
        FreeLibrary(*module);
    }
}

static void *function_of_module(void *module, const char *name)
{
    return (void *)GetProcAddress(module, name);
}

bool loaded_choose(const char *const *patterns,
                   bool (*accept)(function_lookup lookup, void *library, void *data), void *data)
{
    struct arena arena = {0};
    bool chosen = false;
    const module_list modules = hold_modules(&arena);
    VEC_EACH(module, &modules) {
        if (!chosen &&
            span_matches(span_of(path_leaf(path_of_module(*module, &arena))), patterns) &&
            accept(function_of_module, *module, data))
            chosen = true;
        else
            FreeLibrary(*module);
    }
    arena_free(&arena);
    return chosen;
}

bool loaded_is_code(const void *address)
{
    MEMORY_BASIC_INFORMATION memory;
    return VirtualQuery(address, &memory, sizeof memory) && memory.State == MEM_COMMIT &&
           (memory.Protect &
            (PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY));
}

/* A file that is only being read has one mapping. A library has more, right after the first. */
static bool is_mapped_as_library(const struct loaded_image *image, struct span following)
{
    struct span next = span_of("");
    span_split(&following, '\n', &next);
    return span_find(next, image->path) && !span_find(next, "p 00000000 ");
}

/* A line of the host's list is "START-END RIGHTS OFFSET DEVICE INODE PATH". */
static void list_host_libraries(uintptr_t address, struct arena *arena, loaded_libraries *all)
{
    struct buf maps = {0};
    struct span rest = wine_read_own("maps", &maps) ? buf_span(&maps) : span_of("");
    for (struct span line; span_split(&rest, '\n', &line);) {
        const char *path = span_find(line, " /");
        if (!path || !span_find(line, "p 00000000 ") || !span_find(line, " r") ||
            !span_find(line, ".so"))
            continue;
        const uintptr_t start = strtoull(line.data, NULL, 16);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the list gives addresses as numbers
        const Elf64_Ehdr *header = (const void *)start;
        if (memcmp(header->e_ident, ELFMAG, strlen(ELFMAG)) != 0)
            continue;
        struct span name = span_between(path + 1, span_end(line));
        name.size -= span_ends(name, " (deleted)") ? strlen(" (deleted)") : 0;
        const struct loaded_image image = {arena_copy(arena, name), start,
                                           (const char *)header + header->e_phoff, header->e_phnum};
        if (is_mapped_as_library(&image, rest))
            VEC_PUSH(arena, all, loaded_read_image(&image, address, arena));
    }
    buf_free(&maps);
}

void loaded_all(uintptr_t address, struct arena *arena, loaded_libraries *all)
{
    if (wine_host() == HOST_LINUX)
        list_host_libraries(address, arena, all);
    else if (wine_host() == HOST_WINDOWS)
        list_modules(address, arena, all);
}

/* Both are asked only on ways that are not taken here, such as that to the tool. */
const char *loaded_path_at(const void *address)
{
    (void)address;
    return NULL;
}

const char *loaded_file_at(const void *address, struct arena *arena)
{
    (void)arena;
    return loaded_path_at(address);
}

bool loaded_peek(const void *address, void *into, size_t size)
{
    return ReadProcessMemory(GetCurrentProcess(), address, into, size, NULL);
}

/* A DLL is known by its content. */
bool library_file_read(const char *path, struct arena *arena, struct loaded_library *library,
                       struct error *error)
{
    (void)arena;
    *library = (struct loaded_library){.path = path, .name = path_leaf(path)};
    return file_kind(path) == FILE_REGULAR ||
           fail(error, FAULT_ABSENT, "there is no library %s", path);
}

bool library_search_open(struct library_search *search, const char *path,
                         struct loaded_library *found)
{
    return library_file_read(path, search->arena, found, NULL);
}

/* Where the host would find a library that is not loaded yet cannot be told from here. */
static bool find_in_host(struct library_search *search, const char *name,
                         struct loaded_library *found)
{
    if (!search->is_ready)
        loaded_all(0, search->arena, &search->loaded);
    search->is_ready = true;
    const struct loaded_library *loaded = loaded_find(&search->loaded, name);
    if (loaded)
        *found = *loaded;
    return loaded != NULL;
}

/* A DLL that is loaded wins. Otherwise a driver has its DLLs beside it, or in the system's folder.
 */
bool library_search_find(struct library_search *search, const char *name,
                         const struct library_chain *requester, struct loaded_library *found)
{
    struct arena *arena = search->arena;
    if (wine_host() != HOST_WINDOWS)
        return find_in_host(search, name, found);
    const char *const neighbours[] = {path_of_module(GetModuleHandleA(name), arena),
                                      requester->library->path,
                                      path_of_module(GetModuleHandleW(L"kernel32.dll"), arena)};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        if (*neighbours[i] &&
            library_search_open(
                search, path_join(arena, path_folder(arena, neighbours[i]), span_of(name)), found))
            return true;
    return false;
}
