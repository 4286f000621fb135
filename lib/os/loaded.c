#include "os/loaded.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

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
