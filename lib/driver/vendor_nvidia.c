/* NVIDIA's compiler libraries are released with the driver and bear its version, so the driver's
 * identity covers them. Its own cache is not trusted with headers. */
#include "driver/vendor.h"

#include "base/words.h"
#include "driver/bitcode.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "NVIDIA") != NULL;
}

struct symbol_lists {
    struct buf *needed;
    struct buf *defined;
};

/* An object also needs the built-in functions that it calls, which the link supplies. */
static void take_symbol(struct span name, bool is_defined, void *data)
{
    const struct symbol_lists *lists = data;
    if (is_defined)
        words_add(lists->defined, name);
    else if (!span_matches(name, NAME_LIST("_Z*", "__*", "llvm.*", "get_global_*", "get_local_*",
                                           "get_group_id", "get_num_groups", "get_work_dim",
                                           "get_enqueued_local_size", "barrier", "mem_fence",
                                           "read_mem_fence", "write_mem_fence", "printf")))
        words_add(lists->needed, name);
}

static void list_symbols(struct span object, struct buf *needed, struct buf *defined)
{
    bitcode_visit_symbols(object, take_symbol, &(struct symbol_lists){needed, defined});
}

const struct vendor vendor_nvidia = {
    .name = "nvidia",
    .claims = claims,
    .ignores_line_marks = true,
    .list_symbols = list_symbols,
    .finishing = FINISHING_CUBIN,
    .worker_variables = NAME_LIST("CUDA_*", "NVIDIA_*"),
};
