#include "os/library_access.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/library_search.h"

struct layout {
    uintptr_t address;
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t count; /* 0 when no library holds the address */
    bool is_code;
};

static void *pointer_to(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
    return (void *)address;
}

static int note_if_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    struct layout *layout = data;
    (void)size;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            layout->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            *layout = (struct layout){layout->address, info->dlpi_addr, info->dlpi_phdr,
                                      info->dlpi_phnum, segment->p_flags & PF_X};
            return 1;
        }
    }
    return 0;
}

static struct layout layout_around(const void *address)
{
    struct layout layout = {.address = (uintptr_t)address};
    dl_iterate_phdr(note_if_holder, &layout);
    return layout;
}

/* This reads across the gaps that ASan leaves between constants, so it must not use memmem. */
__attribute__((no_sanitize("address"))) static bool bytes_hold(const char *bytes, size_t size,
                                                               const char *text)
{
    const size_t length = strlen(text);
    for (size_t at = 0; at + length <= size; at++) {
        size_t same = 0;
        while (same < length && bytes[at + same] == text[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

bool library_holds_text(const void *address, const char *text)
{
    const struct layout layout = layout_around(address);
    /* Constants come after the code, which is larger. */
    for (size_t i = layout.count; i-- > 0;) {
        const ElfW(Phdr) *segment = &layout.segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            bytes_hold(pointer_to(layout.base + segment->p_vaddr), segment->p_filesz, text))
            return true;
    }
    return false;
}

/* The application must not find an error of clcc's in dlerror. */
static void *function_in(void *library, const char *function)
{
    void *found = library ? dlsym(library, function) : NULL;
    if (library && !found)
        dlclose(library);
    dlerror();
    return found;
}

void library_keep(const void *address)
{
    const char *path = loaded_path_at(address);
    if (path && !dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        dlerror();
}

void *library_function_if_loaded(const char *name, const char *function)
{
    return function_in(dlopen(name, RTLD_LAZY | RTLD_NOLOAD), function);
}

void *library_function(const void *requester, const char *name, const char *function)
{
    struct arena arena = {0};
    struct library_search search = {.arena = &arena};
    struct loaded_library found;
    loaded_libraries own = {0};
    /* dlopen searches the RPATH of its caller, so the requester's is searched here. */
    if (!strchr(name, '/'))
        loaded_closure((uintptr_t)requester, &arena, &own);
    if (own.count && (own.at->rpath || own.at->runpath) &&
        library_search_find(&search, name, &(struct library_chain){own.at, NULL}, &found))
        name = found.path;
    void *library = arena.failed ? NULL : dlopen(name, RTLD_NOW);
    arena_free(&arena);
    return function_in(library, function);
}

bool library_edit_table(const void *table, void *const *entries, size_t count)
{
    const struct layout layout = layout_around(table);
    const uintptr_t in_page = (uintptr_t)sysconf(_SC_PAGESIZE) - 1;
    const uintptr_t start = layout.address & ~in_page;
    const uintptr_t end = (layout.address + count * sizeof *entries + in_page) & ~in_page;
    if (layout.is_code || mprotect(pointer_to(start), end - start, PROT_READ | PROT_WRITE) != 0)
        return false;
    void **slots = pointer_to(layout.address);
    for (size_t i = 0; i < count; i++)
        if (entries[i])
            __atomic_store_n(&slots[i], entries[i], __ATOMIC_RELEASE);

    /* Protect again what the dynamic linker had protected. */
    for (size_t i = 0; i < layout.count; i++) {
        const uintptr_t first = layout.base + layout.segments[i].p_vaddr;
        const uintptr_t from = first & ~in_page;
        const uintptr_t to = (first + layout.segments[i].p_memsz) & ~in_page;
        if (layout.segments[i].p_type == PT_GNU_RELRO && from < end && start < to)
            mprotect(pointer_to(from), to - from, PROT_READ);
    }
    return true;
}
