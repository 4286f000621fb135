#include "backend/intel/ocloc.h"

#include "cli/tool.h"
#include "os/tool/library.h"

/* From ocloc_api.h. Files come as a count and three arrays: contents, sizes and names. */
static int (*invoke)(unsigned count, const char **arguments, uint32_t source_count,
                     const char **sources, const uint64_t *source_sizes, const char **source_names,
                     uint32_t header_count, const char **headers, const uint64_t *header_sizes,
                     const char **header_names, uint32_t *output_count, char ***outputs,
                     uint64_t **output_sizes, char ***output_names);
static int (*free_outputs)(uint32_t *count, char ***outputs, uint64_t **sizes, char ***names);

bool ocloc_load(struct error *why)
{
    void *library = library_open(OCLOC_NAME, BIND_WHEN_USED, why);
    invoke = library ? (__typeof__(invoke))library_symbol(library, "oclocInvoke", why) : NULL;
    free_outputs =
        invoke ? (__typeof__(free_outputs))library_symbol(library, "oclocFreeOutput", why) : NULL;
    return free_outputs != NULL;
}

void ocloc_add(struct ocloc_call *call, const char *const *arguments)
{
    if (call->arguments.count == 0)
        VEC_PUSH(&call->arena, &call->arguments, "ocloc");
    for (; *arguments; arguments++)
        VEC_PUSH(&call->arena, &call->arguments, *arguments);
}

void ocloc_add_file(struct ocloc_call *call, const char *name, struct span bytes)
{
    ocloc_add(call, NAME_LIST("-file", name));
    VEC_PUSH(&call->arena, &call->inputs, (struct ocloc_file){name, bytes});
}

int ocloc_run(struct ocloc_call *call)
{
    struct arena *arena = &call->arena;
    const size_t inputs = call->inputs.count;
    const char **sources = arena_alloc(arena, (inputs + 1) * sizeof *sources);
    const char **source_names = arena_alloc(arena, (inputs + 1) * sizeof *source_names);
    uint64_t *source_sizes = arena_alloc(arena, (inputs + 1) * sizeof *source_sizes);
    need_memory(!arena->failed);
    for (size_t i = 0; i < inputs; i++) {
        sources[i] = call->inputs.at[i].bytes.data;
        source_sizes[i] = call->inputs.at[i].bytes.size;
        source_names[i] = call->inputs.at[i].name;
    }

    uint32_t count = 0;
    char **outputs = NULL;
    char **names = NULL;
    uint64_t *sizes = NULL;
    const int status =
        invoke((unsigned)call->arguments.count, call->arguments.at, (uint32_t)inputs, sources,
               source_sizes, source_names, 0, NULL, NULL, NULL, &count, &outputs, &sizes, &names);
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(arena, &call->outputs,
                 (struct ocloc_file){
                     arena_copy(arena, span_of(names[i])),
                     {arena_copy(arena, (struct span){outputs[i], sizes[i]}), sizes[i]}});
    free_outputs(&count, &outputs, &sizes, &names);
    need_memory(!arena->failed);
    return status;
}

struct span ocloc_output(const struct ocloc_call *call, const char *suffix)
{
    VEC_EACH(file, &call->outputs)
        if (span_ends(span_of(file->name), suffix))
            return file->bytes;
    return span_of("");
}

void ocloc_free(struct ocloc_call *call)
{
    arena_free(&call->arena);
    *call = (struct ocloc_call){0};
}
