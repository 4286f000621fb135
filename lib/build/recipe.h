/* What was asked for, and its form as a record, in which it goes to a worker and into a pack. */
#ifndef CLCC_BUILD_RECIPE_H
#define CLCC_BUILD_RECIPE_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/hash.h"
#include "driver/opencl.h"

enum door {
    DOOR_TOOL,
    DOOR_LIBRARY,
    DOOR_LAYER, /* the options reach the driver as they are */
};

enum stage {
    STAGE_BUILD,   /* clBuildProgram */
    STAGE_COMPILE, /* clCompileProgram */
    STAGE_LINK,    /* clLinkProgram */
};

/* "tool", "library", "layer"; "build", "compile", "link"; and back. */
const char *door_name(enum door door);
enum door door_named(const char *name);
const char *stage_name(enum stage stage);
enum stage stage_named(const char *name);

/* The texts are borrowed until build_free. */
struct recipe {
    struct span source;  /* followed by a NUL. A text, a SPIR-V module, or nothing for a link. */
    const char *file;    /* where it came from, or NULL. A text's folder is the first -I. */
    const char *options; /* may be NULL */
    enum door door;
    /* The layer's: the application's own program, which is then the one that gets compiled.
     * NULL: clcc makes one. */
    cl_program program;
    const char *application; /* NULL: this one */
    struct span embedded;    /* headers that exist in memory only: see key/scan.h */
    enum stage stage;
    struct span constants; /* a module's: see key/spirv.h */

    /* A link has inputs or units. */
    struct link_input *inputs; /* see link.h */
    size_t input_count;
    const char *label;          /* for one with inputs: what to call them; may be NULL */
    const struct recipe *units; /* to compile first, each as its own build */
    size_t unit_count;
};

/* What an entry keeps in its RCPE section: "embedded" and "constants", where there are any. */
void recipe_write_extras(struct buf *record, const struct recipe *recipe);
void recipe_read_extras(struct span record, struct recipe *recipe);

/* All of it but a program and inputs. What is read borrows from the record and the arena. */
void recipe_write(struct buf *record, const struct recipe *recipe);
struct recipe recipe_read(struct span record, struct arena *arena);

#endif
