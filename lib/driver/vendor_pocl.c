#include "driver/vendor.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "driver/local_size.h"

static bool claims(const struct platform_facts *facts)
{
    return strstr(facts->vendor, "pocl") || strstr(facts->version, "PoCL");
}

static bool lists_built_binaries_only(const char *driver_version)
{
    return strtol(driver_version, NULL, 10) <= 3;
}

static bool own_cache_is_off(void)
{
    const char *value = getenv("POCL_KERNEL_CACHE");
    return value && value[0] != '1';
}

/* PoCL unpacks a binary into a folder that the binary names, and with its cache off it deletes
 * that folder when the program is released, under every other process that loaded the same
 * binary. A name of our own gives this load its own folder, as a source build has.
 *
 * The header is "poclbin\0", u64 device, u32 version, u32 kernels, u64 flags, u32 root entries,
 * and the folder's name in a field of at least 41 bytes. */
static struct span prepare_binary(struct span binary, struct arena *arena)
{
    enum {
        FIRST_KNOWN_VERSION = 9,
        LAST_KNOWN_VERSION = 11,
        NAME_SIZE = 41
    };
    if (!own_cache_is_off())
        return binary;

    struct cursor header = {.rest = binary};
    const bool has_magic = span_equal(cursor_bytes(&header, 8), (struct span){"poclbin", 8});
    cursor_bytes(&header, 8);
    const uint64_t version = cursor_number(&header, 4);
    cursor_bytes(&header, 4 + 8 + 4);
    const struct span name = cursor_bytes(&header, NAME_SIZE);
    if (header.failed || !has_magic || version < FIRST_KNOWN_VERSION ||
        version > LAST_KNOWN_VERSION || (name.data[2] != '/' && !span_starts(name, "_UNCACHED_")))
        return span_of("");

    char *copy = arena_reserve(arena, binary.size);
    if (!copy)
        return span_of("");
    memcpy(copy, binary.data, binary.size);
    char *field = copy + (name.data - binary.data);
    memset(field, 0, NAME_SIZE);
    memcpy(stpcpy(field, "_CLCC_"), digest_hex(digest_unique()).text, DIGEST_DIGITS);
    return (struct span){copy, binary.size};
}

/* One process makes only one of a size's two grid forms, so each form has a pass. The second
 * finds the first one's code in PoCL's cache. */
static void pass_environment(unsigned pass, const char *local_sizes, const char *(*scratch)(void),
                             struct buf *out)
{
    struct span rest = span_of(local_sizes);
    const char *separator = "POCL_BINARY_SPECIALIZE_WG=";
    for (struct span size; span_split(&rest, ' ', &size); separator = ",") {
        buf_add_text(out, separator);
        for (size_t i = 0; i < size.size; i++)
            buf_add_char(out, (char)(size.data[i] == ',' ? '-' : size.data[i]));
        buf_add_text(out, pass == 0 ? "-goffs0-smallgrid" : "-goffs0");
    }
    buf_add_char(out, '\0');
    if (own_cache_is_off())
        buf_printf(out, "POCL_KERNEL_CACHE=1%cPOCL_CACHE_DIR=%s%c", '\0', scratch(), '\0');
}

/* The binary holds files called /KERNEL/X-Y-Z-goffs0[-smallgrid]/KERNEL.so. */
static void finished_sizes(struct span binary, const char *kernel, struct buf *local_sizes)
{
    struct buf folder = {0};
    struct buf other_form = {0};
    buf_printf(&folder, "/%s/", kernel);
    struct span rest = binary;
    for (const char *found; !folder.failed && (found = span_find(rest, folder.data));) {
        rest = span_between(found + folder.size, span_end(rest));
        char size[64] = "";
        size_t length = 0;
        for (; length < rest.size && length + 1 < sizeof size &&
               (is_digit(rest.data[length]) || rest.data[length] == '-');
             length++)
            size[length] = (char)(rest.data[length] == '-' ? ',' : rest.data[length]);
        if (length < 2 || !span_starts(span_after(rest, length), "goffs0/"))
            continue;
        buf_resize(&other_form, 0);
        buf_printf(&other_form, "%s%.*sgoffs0-smallgrid/", folder.data, (int)length, rest.data);
        if (!other_form.failed && span_find(binary, other_form.data))
            local_sizes_add(local_sizes, (struct span){size, length - 1});
    }
    local_sizes->failed |= folder.failed || other_form.failed;
    buf_free(&folder);
    buf_free(&other_form);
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
    .binary_has_arguments = true,
    .lists_built_binaries_only = lists_built_binaries_only,
    .prepare_binary = prepare_binary,
    .variants = &(const struct launch_variants){2, pass_environment, finished_sizes},
};
