#include "os/loaded.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "os/file.h"

struct image_search {
    uintptr_t address;
    struct arena *arena;
    loaded_libraries all;
};

static int add_library(struct dl_phdr_info *info, size_t size, void *data)
{
    struct image_search *search = data;
    const struct loaded_image image = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr,
                                       info->dlpi_phnum};
    (void)size;
    /* Neither the program itself nor the vDSO has a path. */
    if (info->dlpi_name && strchr(info->dlpi_name, '/'))
        VEC_PUSH(search->arena, &search->all,
                 loaded_read_image(&image, search->address, search->arena));
    return 0;
}

const char *loaded_path_at(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fname : NULL;
}

/* A line of the kernel's list is "START-END RIGHTS OFFSET DEVICE INODE PATH". */
const char *loaded_file_at(const void *address, struct arena *arena)
{
    struct buf maps = {0};
    const char *file = NULL;
    file_read("/proc/self/maps", SIZE_MAX / 4, &maps, NULL);
    struct span rest = buf_span(&maps);
    for (struct span line; !file && span_split(&rest, '\n', &line);) {
        char *dash = NULL;
        const uintptr_t start = (uintptr_t)strtoull(line.data, &dash, 16);
        const char *path = span_find(line, " /");
        if (path && start <= (uintptr_t)address &&
            (uintptr_t)address < strtoull(dash + 1, NULL, 16))
            file = arena_copy(arena, span_between(path + 1, span_end(line)));
    }
    buf_free(&maps);
    return arena->failed ? NULL : file;
}

static int has_code_at(struct dl_phdr_info *info, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            (uintptr_t)address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return 1;
    return 0;
}

bool loaded_is_code(const void *address)
{
    return address && dl_iterate_phdr(has_code_at, (void *)address);
}

bool loaded_choose(const char *const *patterns,
                   bool (*accept)(function_lookup lookup, void *library, void *data), void *data)
{
    struct arena arena = {0};
    loaded_libraries all = {0};
    bool chosen = false;
    loaded_all(0, &arena, &all);
    for (size_t i = 0; i < all.count && !chosen && !arena.failed; i++) {
        void *library = span_matches(span_of(path_leaf(all.at[i].path)), patterns)
                            ? dlopen(all.at[i].path, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        chosen = library && accept(dlsym, library, data);
        if (library && !chosen)
            dlclose(library);
    }
    /* The application must not find an error of clcc's there. */
    dlerror();
    arena_free(&arena);
    return chosen;
}

void loaded_all(uintptr_t address, struct arena *arena, loaded_libraries *all)
{
    struct image_search search = {.address = address, .arena = arena};
    dl_iterate_phdr(add_library, &search);
    *all = search.all;
}

/* Where the process would fault, the kernel only fails the write. */
bool loaded_peek(const void *address, void *into, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    const bool done = write(ends[1], address, size) == (ssize_t)size &&
                      read(ends[0], into, size) == (ssize_t)size;
    close(ends[0]);
    close(ends[1]);
    return done;
}
