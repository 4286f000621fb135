#include "driver/loaded.h"

#include <link.h>

#include "base/cursor.h"
#include "base/path.h"

struct search {
    uintptr_t address;
    struct arena *arena;
    loaded_libraries all;
};

static const void *memory_at(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
    return (const void *)address;
}

static struct span find_build_id(struct span notes, size_t alignment)
{
    struct cursor cursor = {.rest = notes};
    while (cursor.rest.size >= sizeof(ElfW(Nhdr)) && !cursor.failed) {
        ElfW(Nhdr) note;
        memcpy(&note, cursor_bytes(&cursor, sizeof note).data, sizeof note);
        const struct span name = cursor_bytes(&cursor, note.n_namesz);
        cursor_bytes(&cursor, -(sizeof note + name.size) % alignment);
        const struct span content = cursor_bytes(&cursor, note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && span_equal(name, (struct span){"GNU", 4}))
            return content;
        cursor_bytes(&cursor, -content.size % alignment);
    }
    return span_of("");
}

static void read_dynamic(struct loaded_library *library, struct arena *arena, uintptr_t base,
                         const ElfW(Dyn) * dynamic)
{
    uintptr_t strings = 0;
    for (const ElfW(Dyn) *item = dynamic; item->d_tag != DT_NULL; item++)
        if (item->d_tag == DT_STRTAB)
            strings = item->d_un.d_ptr;
    if (!strings)
        return;
    /* glibc has usually made this address absolute, other loaders have not. */
    const char *table = memory_at(strings < base ? strings + base : strings);
    for (const ElfW(Dyn) *item = dynamic; item->d_tag != DT_NULL; item++) {
        if (item->d_tag == DT_SONAME)
            library->name = arena_copy(arena, span_of(table + item->d_un.d_val));
        else if (item->d_tag == DT_NEEDED)
            VEC_PUSH(arena, &library->needs, table + item->d_un.d_val);
    }
}

/* Names are copied: another thread may unload a library that is not the driver's. */
static int add_library(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    struct loaded_library library = {
        .path = arena_copy(search->arena, span_of(info->dlpi_name)),
        .layout = {(const char *)info->dlpi_phdr, info->dlpi_phnum * sizeof *info->dlpi_phdr},
    };
    (void)size;
    if (!*library.path || !strchr(library.path, '/'))
        return 0; /* the program itself, or the vDSO */
    library.name = path_leaf(library.path);
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            library.holds_address |= search->address - start < segment->p_memsz;
        else if (segment->p_type == PT_DYNAMIC)
            read_dynamic(&library, search->arena, info->dlpi_addr, memory_at(start));
        else if (segment->p_type == PT_NOTE && library.build_id.size == 0)
            library.build_id = find_build_id((struct span){memory_at(start), segment->p_memsz},
                                             segment->p_align == 8 ? 8 : 4);
    }
    VEC_PUSH(search->arena, &search->all, library);
    return 0;
}

static const struct loaded_library *find_named(const loaded_libraries *libraries, const char *name)
{
    VEC_EACH(library, libraries)
        if (strcmp(library->name, name) == 0 || strcmp(path_leaf(library->path), name) == 0)
            return library;
    return NULL;
}

void loaded_closure(uintptr_t address, struct arena *arena, loaded_libraries *closure)
{
    struct search search = {.address = address, .arena = arena};
    dl_iterate_phdr(add_library, &search);
    VEC_EACH(library, &search.all)
        if (library->holds_address)
            VEC_PUSH(arena, closure, *library);

    for (size_t i = 0; i < closure->count; i++) {
        const struct loaded_library user = closure->at[i];
        VEC_EACH(name, &user.needs) {
            const char *leaf = path_leaf(*name);
            const struct loaded_library *needed =
                find_named(closure, leaf) ? NULL : find_named(&search.all, leaf);
            if (needed)
                VEC_PUSH(arena, closure, *needed);
        }
    }
}
