/* AMD's code object manager, libamd_comgr, which is the compiler of the ROCm driver.
 *
 * It works in actions. Each takes a set of files in memory, and gives another. */
#ifndef CLCC_BACKEND_AMD_COMGR_H
#define CLCC_BACKEND_AMD_COMGR_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"

#define COMGR_NAMES "libamd_comgr.so.3 libamd_comgr.so.2"

/* Returns the version as 100 * major + minor, or 0 if the library cannot be loaded. Call this
 * before anything else. */
unsigned comgr_load(struct error *why);

/* `chip` is a name such as gfx1030. */
bool comgr_knows(const char *chip);

enum comgr_kind {
    COMGR_SOURCE = 1,
    COMGR_LOG = 5,
    COMGR_BITCODE = 6,
    COMGR_EXECUTABLE = 8,
};

enum comgr_action {
    COMGR_ADD_HEADERS,
    COMGR_COMPILE,
    COMGR_COMPILE_WITH_LIBRARIES,
    COMGR_ADD_LIBRARIES, /* only before version 3 */
    COMGR_LINK_BITCODE,
    COMGR_GENERATE_CODE,
    COMGR_GENERATE_ASSEMBLY,
    COMGR_LINK_EXECUTABLE,
};

enum comgr_language {
    COMGR_NO_LANGUAGE,
    COMGR_OPENCL_1_2,
    COMGR_OPENCL_2_0,
};

typedef VEC(const char *) comgr_options;

/* A chain of actions. Set the first group of a zeroed one, add files, run actions, and call
 * comgr_finish. After a failure, the further steps do nothing. */
struct comgr_chain {
    const char *chip;
    enum comgr_language language;
    struct buf *log; /* gets what each action says */

    uint64_t files;
    bool failed;
};

void comgr_add(struct comgr_chain *chain, enum comgr_kind kind, const char *name,
               struct span bytes);
void comgr_run(struct comgr_chain *chain, enum comgr_action action, comgr_options options);

/* Both append the file of that kind to `out`. The second also frees the chain. */
bool comgr_peek(const struct comgr_chain *chain, enum comgr_kind kind, struct buf *out);
bool comgr_finish(struct comgr_chain *chain, enum comgr_kind kind, struct buf *out);

/* Appends a line for each instruction, with its offset. */
bool comgr_disassemble(const char *chip, struct span code, struct buf *text);

/* The notes of a code object are a tree of maps, lists and texts. A node that does not exist is 0,
 * and may be asked like any other. Nodes last until comgr_forget_nodes. */
typedef uint64_t comgr_node;

comgr_node comgr_notes(struct span executable);
comgr_node comgr_member(comgr_node map, const char *name);
comgr_node comgr_item(comgr_node list, size_t index);
const char *comgr_text(comgr_node node); /* in the tool's arena; "" for no node */
void comgr_forget_nodes(void);

#endif
