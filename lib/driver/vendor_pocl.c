#include "driver/vendor.h"

#include <stdlib.h>

#include "base/hash.h"
#include "driver/pocl_archive.h"
#include "driver/pocl_cache.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "pocl") || strstr(facts->version, "PoCL");
}

static bool lists_built_binaries_only(const char *driver_version)
{
    return strtol(driver_version, NULL, 10) <= 3;
}

/* PoCL unpacks a binary into a folder that the binary names, and with its cache off it deletes
 * that folder when the program is released, under every other process that loaded the same
 * binary. A name of our own gives this load its own folder, as a source build has. */
static struct span prepare_binary(struct span binary, struct arena *arena)
{
    if (!pocl_cache_is_off(getenv("POCL_KERNEL_CACHE")))
        return binary;
    const struct span name = pocl_folder_field(binary);
    if (name.size == 0)
        return span_of("");

    char *copy = arena_reserve(arena, binary.size);
    if (!copy)
        return span_of("");
    memcpy(copy, binary.data, binary.size);
    char *field = copy + (name.data - binary.data);
    memset(field, 0, name.size);
    memcpy(stpcpy(field, "_CLCC_"), digest_hex(digest_unique()).text, DIGEST_DIGITS);
    return (struct span){copy, binary.size};
}

/* With a compiler at hand, PoCL runs a variant and never a kernel's generic code. Yet it writes
 * each to its cache and waits for the disk, which is most of a load on an empty one. */
static bool lighten_binary(struct span binary, struct buf *out)
{
    return pocl_archive_edit(binary, &(struct archive_edit){.drop = "/0-0-0/"}, out) &&
           !out->failed;
}

const struct vendor vendor_pocl = {
    .name = "pocl",
    .claims = claims,
    /* PoCL gains variables with every release: one that is not known here counts. */
    .code_variables = NAME_LIST("POCL_*"),
    .harmless_variables = NAME_LIST(
        "POCL_AFFINITY", "POCL_BINARY_SPECIALIZE_WG", "POCL_CACHE_DIR", "POCL_CPU_MAX_CU_COUNT",
        "POCL_DEBUG*", "POCL_DEVICES", "POCL_DISCOVERY", "POCL_DUMP_TASK_GRAPHS",
        "POCL_ENABLE_UNINIT", "POCL_KERNEL_CACHE", "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES",
        "POCL_MAX_COMPUTE_UNITS", "POCL_MAX_PTHREAD_COUNT", "POCL_MEMORY_LIMIT",
        "POCL_PTHREAD_MIN_THREADS", "POCL_SIGUSR2_HANDLER", "POCL_STARTUP_DELAY", "POCL_TRACING*"),
    .option_variables = NAME_LIST("POCL_EXTRA_BUILD_FLAGS"),
    .notices_headers = true,
    .skips_system_folders = true,
    .one_build_state = true,
    .drops_failed_link = true,
    .binary_has_arguments = true,
    .lists_built_binaries_only = lists_built_binaries_only,
    .prepare_binary = prepare_binary,
    .binary_is_torn = pocl_archive_lacks_program,
    .lighten_binary = lighten_binary,
    .finishing = FINISHING_VARIANTS,
    .slow_binary = true,
    .worker_variables = NAME_LIST("POCL_*"),
};
