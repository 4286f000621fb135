/* What is known of one shared library, and how that is read from an ELF library in memory. */
#ifndef CLCC_OS_LOADED_IMAGE_H
#define CLCC_OS_LOADED_IMAGE_H

#include <stdint.h>

#include "base/arena.h"

struct loaded_library {
    const char *path;
    const char *name;     /* its SONAME, else its file's name */
    struct span build_id; /* empty when it has none */
    struct span layout;   /* its program headers */
    VEC(const char *) needs;
    const char *rpath;   /* NULL when it has none */
    const char *runpath; /* likewise */
    bool holds_address;
};

typedef VEC(struct loaded_library) loaded_libraries;

/* Finds a library by its SONAME or by its file's name. NULL when there is none. */
const struct loaded_library *loaded_find(const loaded_libraries *libraries, const char *name);

/* An ELF library in memory. */
struct loaded_image {
    const char *path;
    uintptr_t base;
    const void *segments; /* its program headers */
    size_t segment_count;
};

struct loaded_library loaded_read_image(const struct loaded_image *image, uintptr_t address,
                                        struct arena *arena);

/* Finds the build-id in an ELF segment of notes. The result is empty if there is none. */
struct span loaded_build_id(struct span notes, size_t alignment);

#endif
