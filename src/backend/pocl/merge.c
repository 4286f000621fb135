#include "backend/pocl/merge.h"

#include "base/record.h"
#include "cli/tool.h"
#include "store/kernels.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/cache.h"

bool merge_variants(struct entry_content *entry, const struct entry_content *other)
{
    struct buf binary = {0};
    if (!pocl_archive_merge(entry->section[SECTION_BINARY], other->section[SECTION_BINARY],
                            &binary) ||
        binary.size == entry->section[SECTION_BINARY].size) {
        need_memory(!binary.failed);
        buf_free(&binary);
        return false;
    }
    entry->section[SECTION_BINARY] = tool_keep(&binary);

    struct buf kernels = {0};
    struct buf description = {0};
    struct cursor cursor = {.rest = entry->section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        buf_set(&description, kernel);
        pocl_describe_variants(&description, entry->section[SECTION_BINARY]);
        record_add_buf(&kernels, "kernel", &description);
    }
    buf_free(&description);
    entry->section[SECTION_KERNELS] = tool_keep(&kernels);

    struct buf sizes = {0};
    struct buf meta = {0};
    kernels_summarize(entry->section[SECTION_KERNELS], &sizes);
    buf_set(&meta, entry->section[SECTION_META]);
    record_set(&meta, "local-sizes", tool_keep(&sizes));
    entry->section[SECTION_META] = tool_keep(&meta);
    return true;
}
