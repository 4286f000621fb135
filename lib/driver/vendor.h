/* What differs between drivers. Each vendor has a file; a driver that none of them claims gets
 * the cautious defaults, which are what a zeroed field means. docs/drivers.md has the evidence. */
#ifndef CLCC_DRIVER_VENDOR_H
#define CLCC_DRIVER_VENDOR_H

#include "base/arena.h"
#include "base/buf.h"
#include "driver/opencl.h"

struct platform_facts {
    const char *name;
    const char *vendor;
    const char *version;
    cl_device_type device_type;
};

/* What makes a driver's binary one that needs no compiler. */
enum finishing {
    FINISHING_NONE,
    FINISHING_VARIANTS, /* code for each launch shape: see variants.h */
    FINISHING_CUBIN,    /* machine code, made from PTX */
    FINISHING_KERNELS,  /* only their descriptions: making a kernel compiles it */
};

/* The lists end in NULL, and those of variables are patterns for span_matches. */
struct vendor {
    const char *name;
    bool (*claims)(const struct platform_facts *facts);

    const char *const *code_variables; /* enter the target, unless also harmless */
    const char *const *harmless_variables;
    const char *const *option_variables; /* hold build options; exact names */
    const char *const *companions; /* files that shape the code and are loaded late, or never */

    bool notices_headers;      /* it has no cache of its own, or one that sees a header change */
    bool skips_system_folders; /* it never looks in /usr/local/include or /usr/include */
    bool garbles_attributes;   /* CL_KERNEL_ATTRIBUTES must not be asked for */
    bool ignores_line_marks;   /* its logs give the lines of the text, whatever #line says */
    bool one_build_state;    /* a device that was not built for has the status of those that were */
    bool vague_index_error;  /* a bad argument index is CL_INVALID_VALUE */
    bool failure_sticks;     /* after one failed build of a program, the next fails too */
    bool skips_same_options; /* it ignores a rebuild with the same options, whatever else changed */
    bool objects_lose_arguments; /* a link of loaded objects has no argument info */
    bool drops_failed_link; /* only a callback, which comes before the call returns, gets its log */
    bool binary_has_arguments; /* a load with -cl-kernel-arg-info gives what the build refused */

    /* Whether, after a build for some of its devices, a program lists binaries for those alone. */
    bool (*lists_built_binaries_only)(const char *driver_version);
    /* The binary, or a copy of it that is safe to load in this process; empty if there is none. */
    struct span (*prepare_binary)(struct span binary, struct arena *arena);

    /* Whether a binary for a CPU, just taken, has come out incomplete. */
    bool (*binary_is_torn)(struct span binary);

    /* Writes a copy without what this driver, with default settings, would unpack and never use.
     * False if it cannot. */
    bool (*lighten_binary)(struct span binary, struct buf *out);

    /* Where a failed link has no log: adds to the lists of words what an object calls, and has. */
    void (*list_symbols)(struct span object, struct buf *needed, struct buf *defined);

    enum finishing finishing;
    bool slow_binary; /* taking the binary compiles, so an application leaves it to a worker */
    const char *const *worker_variables; /* those that a worker must share with the application */
};

const struct vendor *vendor_for(const struct platform_facts *facts);
const struct vendor *vendor_named(const char *name);

extern const struct vendor vendor_amd, vendor_intel_cpu, vendor_intel_gpu, vendor_mesa,
    vendor_nvidia, vendor_oclgrind, vendor_pocl;

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
