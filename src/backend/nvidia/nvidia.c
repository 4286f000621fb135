/* NVIDIA's binary is PTX, which the driver assembles at each load. An entry is finished by adding a
 * cubin, which is machine code. That is the driver's own cubin if it can be had, and otherwise one
 * from libcuda's linker. It is not documented that the driver loads either, so the cubin is tested
 * first, and the PTX stays in the entry. */
#include <stdint.h>

#include "backend/driver.h"
#include "backend/entry_edit.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "opencl/calls.h"
#include "os/file.h"
#include "os/search.h"
#include "os/tool/files.h"
#include "os/tool/library.h"
#include "pool/pool.h"

/* ---- libcuda ----
 *
 * NVIDIA's libcuda, which comes with the driver. It is loaded at the first call, so clcc needs no
 * CUDA to be built or to run. */

/* A value of -1 leaves the choice to the assembler. */
struct cuda_options {
    int32_t max_registers;
    int32_t optimization;
};

/* From the CUDA driver API and cl_khr_device_uuid. */
enum {
    CUDA_OK = 0,
    CUDA_OUT_OF_MEMORY = 2,
    ATTRIBUTE_COMPUTE_MODE = 20,
    JIT_MAX_REGISTERS = 0,
    JIT_ERROR_LOG = 5,
    JIT_ERROR_LOG_SIZE = 6,
    JIT_OPTIMIZATION_LEVEL = 7,
    INPUT_PTX = 1,
    DEVICE_UUID = 0x106A,
    UUID_SIZE = 16,
};

static struct {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int index);
    int (*cuDeviceGetUuid_v2)(char *uuid, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuLinkCreate_v2)(unsigned count, int *options, uintptr_t *values, void **link);
    int (*cuLinkAddData_v2)(void *link, int type, const void *data, size_t size, const char *name,
                            unsigned count, int *options, uintptr_t *values);
    int (*cuLinkComplete)(void *link, void **cubin, size_t *size);
    int (*cuLinkDestroy)(void *link);
} cuda;

static bool load_cuda(struct error *error)
{
    static void *library;
    if (!library)
        library = library_open("libcuda.so.1", BIND_NOW, error);
    if (!library)
        return false;
#define FROM_CUDA(name) (cuda.name = (__typeof__(cuda.name))library_symbol(library, #name, error))
    if (!FROM_CUDA(cuInit) || !FROM_CUDA(cuDeviceGetCount) || !FROM_CUDA(cuDeviceGet) ||
        !FROM_CUDA(cuDeviceGetUuid_v2) || !FROM_CUDA(cuDeviceGetAttribute) ||
        !FROM_CUDA(cuDevicePrimaryCtxRetain) || !FROM_CUDA(cuCtxSetCurrent) ||
        !FROM_CUDA(cuLinkCreate_v2) || !FROM_CUDA(cuLinkAddData_v2) || !FROM_CUDA(cuLinkComplete) ||
        !FROM_CUDA(cuLinkDestroy))
        return false;
    const int status = cuda.cuInit(0);
    return status == CUDA_OK || fail(error, FAULT_SYSTEM, "cuInit failed with error %d", status);
}

static bool find_gpu(cl_device_id device, int *gpu, struct error *error)
{
    char wanted[UUID_SIZE];
    int count = 0;
    if (!load_cuda(error))
        return false;
    if (opencl.clGetDeviceInfo(device, DEVICE_UUID, sizeof wanted, wanted, NULL) == CL_SUCCESS)
        cuda.cuDeviceGetCount(&count);
    for (int i = 0; i < count; i++) {
        char uuid[UUID_SIZE];
        if (cuda.cuDeviceGet(gpu, i) == CUDA_OK && cuda.cuDeviceGetUuid_v2(uuid, *gpu) == CUDA_OK &&
            memcmp(uuid, wanted, sizeof uuid) == 0)
            return true;
    }
    return fail(error, FAULT_ABSENT, "libcuda does not know this GPU");
}

/* Whether the GPU admits only one process at a time, or none at all. Asking does not occupy it. */
static bool cuda_is_exclusive(cl_device_id device)
{
    int gpu = 0;
    int mode = 0;
    return find_gpu(device, &gpu, NULL) &&
           (cuda.cuDeviceGetAttribute(&mode, ATTRIBUTE_COMPUTE_MODE, gpu) != CUDA_OK || mode != 0);
}

/* Assembles and links PTX for the GPU. The fault is FAULT_SYSTEM where another try may succeed. */
static bool cuda_link(cl_device_id device, struct span ptx, struct cuda_options options,
                      struct buf *cubin, struct error *error)
{
    int gpu = 0;
    void *context = NULL;
    if (!find_gpu(device, &gpu, error))
        return false;
    /* The context stays for the next program, and goes with the process. */
    int status = cuda.cuDevicePrimaryCtxRetain(&context, gpu);
    if (status != CUDA_OK || (status = cuda.cuCtxSetCurrent(context)) != CUDA_OK)
        return fail(error, FAULT_SYSTEM, "the GPU cannot be opened: CUDA error %d", status);

    char log[512] = "";
    int names[4] = {JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE};
    uintptr_t values[4] = {(uintptr_t)log, sizeof log - 1};
    unsigned count = 2;
    if (options.max_registers >= 0) {
        names[count] = JIT_MAX_REGISTERS;
        values[count++] = (uintptr_t)options.max_registers;
    }
    if (options.optimization >= 0) {
        names[count] = JIT_OPTIMIZATION_LEVEL;
        values[count++] = (uintptr_t)options.optimization;
    }

    void *link = NULL;
    void *bytes = NULL;
    size_t size = 0;
    status = cuda.cuLinkCreate_v2(count, names, values, &link);
    if (status == CUDA_OK)
        status =
            cuda.cuLinkAddData_v2(link, INPUT_PTX, ptx.data, ptx.size + 1, "clcc", 0, NULL, NULL);
    if (status == CUDA_OK)
        status = cuda.cuLinkComplete(link, &bytes, &size);
    if (status == CUDA_OK)
        buf_set(cubin, (struct span){bytes, size});
    if (link)
        cuda.cuLinkDestroy(link);
    return status == CUDA_OK ||
           fail(error, status == CUDA_OUT_OF_MEMORY ? FAULT_SYSTEM : FAULT_INVALID,
                "libcuda's linker failed with error %d%s%.*s", status, *log ? ": " : "",
                (int)strcspn(log, "\n"), log);
}

/* ---- The driver's cubin ----
 *
 * Finding the cubin, or machine code, that NVIDIA's driver makes from PTX and leaves in its own
 * cache. It is exactly the code that a source build runs, whatever the options. */

struct cubin_search {
    struct span ptx;
    struct buf *cubin;
};

static struct map passed_over;

static bool pass_over(const char *path, void *found)
{
    *(bool *)found = true;
    if (!map_get(&passed_over, span_of(path)))
        need_memory(map_put(&passed_over, &tool.arena, span_of(path), &passed_over));
    return false;
}

/* The cache at `folder` must be this process's own. Call this before the driver compiles a program.
 * What the cache holds by then is left out of later searches, because the same PTX may have been
 * compiled with other options. It returns whether there is any such file. */
static bool driver_cubin_pass_over(const char *folder)
{
    bool found = false;
    tree_find(folder, pass_over, &found);
    return found;
}

/* A file of the cache holds the PTX, the options, and then the cubin up to its end. */
static bool take_from(const char *path, void *data)
{
    const struct cubin_search *search = data;
    if (map_get(&passed_over, span_of(path)))
        return false;
    struct buf file = {0};
    const char *text = file_read(path, MAX_SECTION_SIZE, &file, NULL)
                           ? search_bytes(buf_span(&file), search->ptx)
                           : NULL;
    const char *end = span_end(buf_span(&file));
    const char *start =
        text ? span_find(span_between(text + search->ptx.size, end), "\177ELF") : NULL;
    if (start)
        buf_set(search->cubin, span_between(start, end));
    buf_free(&file);
    return start && !search->cubin->failed;
}

static bool driver_cubin_find(const char *folder, struct span ptx, struct buf *cubin)
{
    while (ptx.size && (ptx.data[ptx.size - 1] == '\0' || is_space(ptx.data[ptx.size - 1])))
        ptx.size--;
    return tree_find(folder, take_from, &(struct cubin_search){ptx, cubin});
}

/* ---- The GPU's memory ----
 *
 * How many contexts the tool may open on a GPU. NVIDIA's management library tells its free memory
 * without opening one. */

enum {
    CONTEXT_MIB = 560, /* a little more than one takes on the largest GPUs */
    SHARE = 4,
    CONTEXTS_IF_UNKNOWN = 2,
    NVML_OK = 0,
};

struct nvml_memory {
    unsigned long long total, free, used;
};

static struct {
    int (*nvmlInit_v2)(void);
    int (*nvmlDeviceGetCount_v2)(unsigned *count);
    int (*nvmlDeviceGetHandleByIndex_v2)(unsigned index, void **gpu);
    int (*nvmlDeviceGetHandleByUUID)(const char *uuid, void **gpu);
    int (*nvmlDeviceGetMemoryInfo)(void *gpu, struct nvml_memory *memory);
} nvml;

static bool load_nvml(void)
{
    static bool was_tried;
    static bool is_loaded;
    if (was_tried)
        return is_loaded;
    was_tried = true;
    void *library = library_open("libnvidia-ml.so.1", BIND_WHEN_USED, NULL);
#define FROM_NVML(name) (nvml.name = (__typeof__(nvml.name))library_symbol(library, #name, NULL))
    is_loaded = library && FROM_NVML(nvmlInit_v2) && FROM_NVML(nvmlDeviceGetCount_v2) &&
                FROM_NVML(nvmlDeviceGetHandleByIndex_v2) && FROM_NVML(nvmlDeviceGetHandleByUUID) &&
                FROM_NVML(nvmlDeviceGetMemoryInfo) && nvml.nvmlInit_v2() == NVML_OK;
    return is_loaded;
}

static bool find_in_nvml(cl_device_id device, void **gpu)
{
    unsigned char uuid[UUID_SIZE];
    struct buf name = {0};
    if (!device ||
        opencl.clGetDeviceInfo(device, DEVICE_UUID, sizeof uuid, uuid, NULL) != CL_SUCCESS)
        return false;
    buf_add_text(&name, "GPU");
    for (size_t i = 0; i < sizeof uuid; i++)
        buf_printf(&name, i % 2 == 0 && i != 2 && i <= 10 ? "-%02x" : "%02x", uuid[i]);
    return nvml.nvmlDeviceGetHandleByUUID(tool_keep(&name).data, gpu) == NVML_OK;
}

static size_t count_on(void *gpu)
{
    struct nvml_memory memory;
    return nvml.nvmlDeviceGetMemoryInfo(gpu, &memory) == NVML_OK
               ? (size_t)((memory.free >> 20) / SHARE / CONTEXT_MIB)
               : CONTEXTS_IF_UNKNOWN;
}

/* As many as fit into a quarter of the free memory, which may be none. Without a device, this is
 * for the fullest GPU. */
static size_t gpu_count_contexts(cl_device_id device)
{
    void *gpu = NULL;
    unsigned count = 0;
    size_t least = SIZE_MAX;
    if (!load_nvml())
        return CONTEXTS_IF_UNKNOWN;
    if (find_in_nvml(device, &gpu))
        return count_on(gpu);
    nvml.nvmlDeviceGetCount_v2(&count);
    for (unsigned i = 0; i < count; i++) {
        const size_t fitting =
            nvml.nvmlDeviceGetHandleByIndex_v2(i, &gpu) == NVML_OK ? count_on(gpu) : SIZE_MAX;
        least = fitting < least ? fitting : least;
    }
    return least == SIZE_MAX ? CONTEXTS_IF_UNKNOWN : least;
}

/* ---- The back end ---- */

static bool take_number(struct span option, const char *name, int32_t *value)
{
    uint64_t number = 0;
    if (!span_starts(option, name) || !parse_number(span_after(option, strlen(name)), &number) ||
        number > INT32_MAX)
        return false;
    *value = (int32_t)number;
    return true;
}

/* Returns false for an option that steers the driver's assembler in a way that the linker cannot
 * copy. */
static bool read_options(struct span key, struct cuda_options *options, struct error *why)
{
    struct cursor cursor = {.rest = key};
    *options = (struct cuda_options){-1, -1};
    for (struct span option; record_next_named(&cursor, "option", &option);) {
        if (take_number(option, "-cl-nv-maxrregcount=", &options->max_registers) ||
            take_number(option, "-cl-nv-opt-level=", &options->optimization) ||
            span_is(option, "-cl-nv-verbose"))
            continue;
        if (span_matches(option, NAME_LIST("-cl-nv-*", "-nv-*", "-g", "-cl-opt-disable")))
            return fail(why, FAULT_INVALID, "the linker has no equal of %s", option.data);
    }
    return true;
}

#define PRIVATE_CACHE CHILD_SCRATCH "/."

/* The entry that this child has last had the driver compile for. */
static struct {
    struct digest key;
    bool follows_others; /* the driver's cache held files by then */
} latest;

static void turn_to(struct digest key)
{
    latest.key = key;
    latest.follows_others = driver_cubin_pass_over(PRIVATE_CACHE);
}

static bool compile(struct step *step)
{
    turn_to(step->entry.key);
    return driver_compile(step);
}

/* If this child has just built the source, the cubin is there already. */
static bool find_drivers_cubin(struct entry_edit *edit, struct buf *cubin)
{
    const struct span ptx = buf_span(&edit->sections.at[SECTION_BINARY]);
    cl_int status = CL_SUCCESS;
    if (!digest_equal(latest.key, edit->step->entry.key))
        turn_to(edit->step->entry.key);
    else if (driver_cubin_find(PRIVATE_CACHE, ptx, cubin))
        return true;
    program_release(entry_edit_load(edit, ptx, &status));
    return status == CL_SUCCESS && driver_cubin_find(PRIVATE_CACHE, ptx, cubin);
}

static bool link_cubin(struct entry_edit *edit, struct buf *cubin, struct error *why)
{
    struct cuda_options options;
    struct error difference;
    return read_options(buf_span(&edit->sections.at[SECTION_KEY]), &options, why) &&
           cuda_link(edit->step->device->id, buf_span(&edit->sections.at[SECTION_BINARY]), options,
                     cubin, why) &&
           (entry_edit_would_take(edit, buf_span(cubin), &difference) ||
            fail(why, difference.fault, "the cubin will not do: %.900s", difference.text));
}

/* Returns false if the entry is to stay as it is. */
static bool make_cubin(struct entry_edit *edit, struct buf *cubin)
{
    struct step *step = edit->step;
    const struct target *target = device_target(step->device);
    struct error why;
    if (*target->aim && strcmp(target->aim, target->architecture) != 0) {
        record_set(&edit->sections.at[SECTION_META], "finish-note",
                   span_of("only a GPU of that architecture can test a cubin"));
        return true;
    }
    const bool found = find_drivers_cubin(edit, cubin);
    /* The driver writes no new file for PTX that an earlier program has had too. */
    step->reply.start_over = !found && latest.follows_others && !step->request.second_try;
    if (step->reply.start_over)
        return false;
    if ((found && entry_edit_would_take(edit, buf_span(cubin), NULL)) ||
        link_cubin(edit, cubin, &why))
        return true;
    buf_free(cubin);
    record_set(&edit->sections.at[SECTION_META], "finish-note", span_of(why.text));
    return why.fault != FAULT_SYSTEM || fail(&step->reply.fault, why.fault, "%s", why.text);
}

static bool add_cubin(struct step *step)
{
    struct entry_edit edit = {0};
    bool done = entry_edit_open(&edit, step);
    struct buf *cubin = &edit.sections.at[SECTION_MACHINE_CODE];
    edit.changed = done && cubin->size == 0;
    if (edit.changed)
        done = make_cubin(&edit, cubin);
    done = done && entry_edit_commit(&edit);
    entry_edit_free(&edit);
    return done;
}

static void prepare(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs)
{
    (void)entry;
    (void)environment;
    needs->scratch = true;
    needs->alone = request->second_try;
    /* A child launches nothing. With one connection to the GPU, its context is made in half the
     * time. */
    environment_add(&needs->variables, "CUDA_DEVICE_MAX_CONNECTIONS", "1");
    environment_add(&needs->variables, "CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1");
    environment_add(&needs->variables, "CUDA_CACHE_DISABLE", "0");
    environment_add(&needs->variables, "CUDA_CACHE_MAXSIZE", "4294967296");
}

static struct finish_level finish_level(const struct stored *stored, struct span kernels)
{
    const char *note = stored->meta.finish_note;
    (void)kernels;
    if (stored->has_machine_code)
        return (struct finish_level){"cubin",
                                     "a cubin, which needs no compiler; the PTX is kept too"};
    return (struct finish_level){
        "ptx",
        tool_printf("no: PTX, which the driver assembles at load%s%s", *note ? "; " : "", note)};
}

const struct backend backend_nvidia = {
    .vendor = "nvidia",
    .scratch_variables = NAME_LIST("CUDA_CACHE_PATH=" PRIVATE_CACHE),
    .prepare = prepare,
    .count_contexts = gpu_count_contexts,
    .finish_level = finish_level,
    .is_exclusive = cuda_is_exclusive,
    .compile = compile,
    .finish = add_cubin,
};
