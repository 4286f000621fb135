#include "os/loaded_image.h"

#include "base/cursor.h"
#include "base/path.h"
#include "os/elf.h"

static const void *memory_at(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
    return (const void *)address;
}

struct span loaded_build_id(struct span notes, size_t alignment)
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
            VEC_PUSH(arena, &library->needs, arena_copy(arena, span_of(table + item->d_un.d_val)));
        else if (item->d_tag == DT_RPATH)
            library->rpath = arena_copy(arena, span_of(table + item->d_un.d_val));
        else if (item->d_tag == DT_RUNPATH)
            library->runpath = arena_copy(arena, span_of(table + item->d_un.d_val));
    }
}

static struct span copy_of(struct arena *arena, struct span bytes)
{
    const char *copy = arena_copy(arena, bytes);
    return arena->failed ? span_of("") : (struct span){copy, bytes.size};
}

/* Everything is copied, because another thread may unload a library that is not the driver's. */
struct loaded_library loaded_read_image(const struct loaded_image *image, uintptr_t address,
                                        struct arena *arena)
{
    const ElfW(Phdr) *segments = image->segments;
    struct loaded_library library = {
        .path = arena_copy(arena, span_of(image->path)),
        .layout =
            copy_of(arena, (struct span){image->segments, image->segment_count * sizeof *segments}),
    };
    library.name = path_leaf(library.path);
    for (const ElfW(Phdr) *segment = segments; segment < segments + image->segment_count;
         segment++) {
        const uintptr_t start = image->base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            library.holds_address |= address - start < segment->p_memsz;
        else if (segment->p_type == PT_DYNAMIC)
            read_dynamic(&library, arena, image->base, memory_at(start));
        else if (segment->p_type == PT_NOTE && library.build_id.size == 0)
            library.build_id = loaded_build_id((struct span){memory_at(start), segment->p_memsz},
                                               segment->p_align == 8 ? 8 : 4);
    }
    library.build_id = copy_of(arena, library.build_id);
    return library;
}

const struct loaded_library *loaded_find(const loaded_libraries *libraries, const char *name)
{
    VEC_EACH(library, libraries)
        if (strcmp(library->name, name) == 0 || strcmp(path_leaf(library->path), name) == 0)
            return library;
    return NULL;
}
