/* libclcc: build OpenCL programs through a cache of compiled binaries.
 *
 * Where an application has
 *
 *     program = clCreateProgramWithSource(context, 1, &text, NULL, &error);
 *     error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
 *
 * it calls
 *
 *     program = clcc_build_source(NULL, context, 0, NULL, 1, &text, NULL, options, NULL, &error);
 *
 * or clcc_build_file, and gets a built program that it releases as usual. The first call compiles,
 * and stores the binary or, where taking it is slow, starts a `clcc` process that does so in the
 * background (CLCC_FINISH). Later ones, in any process, load the binary, until the source, a
 * header, an option, the device or the driver changes. `clcc build FILE` fills the same cache
 * ahead of time.
 *
 * Trouble with the cache never fails a call: the program is then built from source, and the
 * report says why. Settings come from the environment and from clcc.conf (see `clcc config`).
 *
 * A loaded program is the driver's own, made with clCreateProgramWithBinary. Beside one made
 * from source, it
 *   - has no CL_PROGRAM_SOURCE, and so cannot be built again with other options;
 *   - may have an empty build log, empty CL_PROGRAM_BUILD_OPTIONS and empty CL_KERNEL_ATTRIBUTES;
 *   - may leave a kernel's own local variables out of CL_KERNEL_LOCAL_MEM_SIZE (PoCL 7.1), and
 *     list its kernels in another order (Rusticl);
 *   - lists in CL_PROGRAM_DEVICES only the devices that it was built for.
 * The report has the source, the log and the attributes, for a hit as for a miss. Argument info
 * is there when the options hold -cl-kernel-arg-info: where a driver would lose it, the program
 * is built from source.
 *
 * Every function may be called from any thread, and threads may share a cache or a finished
 * report. The library never exits, prints nothing unless CLCC_TRACE is set, and installs no
 * handlers. It needs OpenCL 1.2 or later. Link with `pkg-config --cflags --libs clcc`. */
#ifndef CLCC_H
#define CLCC_H

#include <stddef.h>
#include <stdint.h>

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef CLCC_API
#if defined(__GNUC__) && !defined(_WIN32)
#define CLCC_API __attribute__((visibility("default")))
#else
#define CLCC_API
#endif
#endif

typedef struct clcc_cache clcc_cache;
typedef struct clcc_report clcc_report;

/* The version of the library that is running, such as "0.1.0". */
CLCC_API const char *clcc_version(void);

/* ---- OpenCL ----
 *
 * libclcc does not link OpenCL, and never loads it. The first build finds the OpenCL that the
 * process has, whether that was linked or opened at run time, and keeps it loaded from then on. So
 * most applications need not call this function. It is for one that has several libraries of
 * OpenCL open, or one whose functions have no exported names:
 *
 *     clcc_use_opencl(dlsym, library, NULL);
 *
 * `lookup` gets `library`, which may be anything, and a name such as "clBuildProgram". It returns
 * that function's address or NULL, and is called only during this call. The functions must stay
 * valid while libclcc builds, and while a report exists. Call it when no other thread is in
 * libclcc.
 *
 * The result is CL_INVALID_VALUE if a function of OpenCL 1.2 that libclcc needs is missing. Nothing
 * has changed then, and `*report` names the function. On success, `*report` is NULL. `report` may
 * be NULL. */
CLCC_API cl_int clcc_use_opencl(void *(*lookup)(void *library, const char *name), void *library,
                                clcc_report **report);

/* ---- Caches ----
 *
 * Most applications pass NULL for the cache, which stands for the one that the settings name at
 * the time of the call. */

enum {
    /* Never compile. A program that is not cached for every device fails with
     * CL_COMPILER_NOT_AVAILABLE. */
    CLCC_OPEN_CACHE_ONLY = 1 << 0,
    /* Write nothing: no entries, logs or counters. */
    CLCC_OPEN_READ_ONLY = 1 << 1
};

/* Reads the settings, once. `dir` NULL: the folder that they name. The folder need not exist.
 * `flags` is 0 or a combination of the above; an unknown one gives CL_INVALID_VALUE. */
CLCC_API clcc_cache *clcc_cache_open(const char *dir, uint32_t flags, cl_int *errcode_ret);

/* Accepts NULL. Programs and reports outlive their cache. */
CLCC_API void clcc_cache_close(clcc_cache *cache);

/* ---- Packs ----
 *
 * A pack is a file of entries, made by `clcc build -o` or `clcc pack`, to ship with an application.
 * It is read in place. Builds look in the cache's folder, then in the packs added here, then in
 * the folders and packs of CLCC_PATH.
 *
 * Add packs before other threads use the cache. The result is CL_SUCCESS; CL_INVALID_BINARY for a
 * pack that is truncated, damaged or too new; or CL_INVALID_VALUE for one that cannot be read. The
 * cache works on without it. `report` may be NULL; `*report` is NULL on success, and otherwise has
 * the reason. Damage inside a pack shows when that part is needed. */

CLCC_API cl_int clcc_cache_add_pack(clcc_cache *cache, const char *path, clcc_report **report);

/* The bytes, such as those of `--c-array`, must last as long as the cache. */
CLCC_API cl_int clcc_cache_add_pack_memory(clcc_cache *cache, const void *data, size_t size,
                                           clcc_report **report);

/* ---- Building ----
 *
 * `num_devices` 0 and `devices` NULL: all of the context's, as in clBuildProgram. Of several
 * devices, only those that are not cached are compiled for, and equal ones once.
 *
 * `options`, `report` and `errcode_ret` may be NULL. An -I folder may be quoted: -I "my inc".
 *
 * On failure the result is NULL, and the code is the driver's (CL_BUILD_PROGRAM_FAILURE, ...), or
 * CL_INVALID_VALUE for a bad argument or a file that cannot be read. `*report` is set on success
 * and on failure alike; it is NULL only when there was no memory for it. */

/* The file's own folder is the first -I. It may be UTF-8, with or without a byte order mark, any
 * 8-bit encoding, or UTF-16 or UTF-32 with its mark; or a SPIR-V module. */
CLCC_API cl_program clcc_build_file(clcc_cache *cache, cl_context context, cl_uint num_devices,
                                    const cl_device_id *devices, const char *path,
                                    const char *options, clcc_report **report, cl_int *errcode_ret);

/* `count`, `strings` and `lengths` are as in clCreateProgramWithSource. How the text is cut into
 * strings, and whether a length counts a closing NUL, makes no difference. */
CLCC_API cl_program clcc_build_source(clcc_cache *cache, cl_context context, cl_uint num_devices,
                                      const cl_device_id *devices, cl_uint count,
                                      const char *const *strings, const size_t *lengths,
                                      const char *options, clcc_report **report,
                                      cl_int *errcode_ret);

typedef struct clcc_constant {
    cl_uint id;
    size_t size; /* as for clSetProgramSpecializationConstant */
    const void *value;
} clcc_constant;

/* From a SPIR-V module. Of two values for one constant, the last wins. The code is CL_INVALID_VALUE
 * for a module that is none, an id that it does not have or a wrong size, and CL_INVALID_OPERATION
 * for a device that takes no SPIR-V. */
CLCC_API cl_program clcc_build_il(clcc_cache *cache, cl_context context, cl_uint num_devices,
                                  const cl_device_id *devices, const void *il, size_t size,
                                  cl_uint num_constants, const clcc_constant *constants,
                                  const char *options, clcc_report **report, cl_int *errcode_ret);

/* One of the first two is NULL. */
typedef struct clcc_unit {
    const char *path;    /* as for clcc_build_file */
    const char *source;  /* a string */
    const char *options; /* for clCompileProgram; may be NULL */
} clcc_unit;

/* Compiles each unit and links them: an executable, or a library if `link_options` has
 * -create-library. Each step is cached, so after a change only its unit is compiled again, and a
 * hit loads the linked program alone. The report's outcome is the link's, and its log has the
 * units' too. */
CLCC_API cl_program clcc_build_linked(clcc_cache *cache, cl_context context, cl_uint num_devices,
                                      const cl_device_id *devices, cl_uint num_units,
                                      const clcc_unit *units, const char *link_options,
                                      clcc_report **report, cl_int *errcode_ret);

/* From a pack, with no source file at hand. `name` is that of the packed file without its folder,
 * such as "saxpy.cl", and `options` are those that it was packed with; -I makes no difference.
 *
 * For a device or options that the pack has no binary for, the packed source and headers are built,
 * and that is cached. The code is CL_INVALID_VALUE when no pack has the name, and CL_INVALID_BINARY
 * when there is neither binary nor source; the report then lists the targets that the pack has. */
CLCC_API cl_program clcc_load(clcc_cache *cache, cl_context context, cl_uint num_devices,
                              const cl_device_id *devices, const char *name, const char *options,
                              clcc_report **report, cl_int *errcode_ret);

/* ---- Reports ----
 *
 * Strings belong to the report and are never NULL: where there is nothing to say, also for a
 * NULL report or a device that was not part of the build, they are "". Unless said otherwise,
 * `device` NULL stands for the device with the worst outcome. */

/* From best to worst. */
typedef enum clcc_outcome {
    CLCC_HIT = 0,      /* loaded from the cache */
    CLCC_MISS = 1,     /* compiled, and handed to the cache */
    CLCC_UNCACHED = 2, /* compiled, and not cached; the reason says why */
    CLCC_FAILED = 3
} clcc_outcome;

CLCC_API clcc_outcome clcc_report_outcome(const clcc_report *report, cl_device_id device);

/* "hit", "miss", "uncached" or "failed". */
CLCC_API const char *clcc_outcome_name(clcc_outcome outcome);

/* Why it was not a hit, as a sentence for people: "inc/v.h uses __TIME__". Where the lack of a
 * `clcc` program has cost time, it says that too, even for a hit. */
CLCC_API const char *clcc_report_reason(const clcc_report *report, cl_device_id device);

/* The compiler's log, with its warnings, for a hit too. `device` NULL: the logs of all devices,
 * and after a failure its reason as the last line, so this one string is all that an application
 * needs to print. */
CLCC_API const char *clcc_report_log(const clcc_report *report, cl_device_id device);

/* 32 hex digits, for `clcc show` and `clcc log`. */
CLCC_API const char *clcc_report_key(const clcc_report *report, cl_device_id device);

/* How long the source build took: in this call or, for a hit, when the entry was made. */
CLCC_API double clcc_report_compile_seconds(const clcc_report *report, cl_device_id device);

/* The text that the program was built from. "" for SPIR-V, a link, or a packed binary. */
CLCC_API const char *clcc_report_source(const clcc_report *report);

/* What CL_KERNEL_ATTRIBUTES gives after a source build. */
CLCC_API const char *clcc_report_kernel_attributes(const clcc_report *report, cl_device_id device,
                                                   const char *kernel_name);

/* Accepts NULL. */
CLCC_API void clcc_report_free(clcc_report *report);

#ifdef __cplusplus
}
#endif

#endif
