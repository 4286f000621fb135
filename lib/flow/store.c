/* Taking what the compiler has made, and storing it. */
#include "flow/stages.h"

#include "base/record.h"
#include "base/words.h"
#include "flow/describe.h"
#include "flow/work_groups.h"
#include "os/clock.h"
#include "store/kernels.h"

/* Taking a binary can cost ten times the build, so it is only done for one that can be stored. */
static bool any_binary_wanted(const struct build *build, struct device_list devices)
{
    bool wanted = false;
    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = result_of_first(build, devices.at[i]);
        if (!result || result->outcome != OUTCOME_MISS)
            continue;
        struct cause cause;
        if (cache_can_store(build->cache, &cause))
            wanted = true;
        else
            result_uncached(result, cause);
    }
    return wanted;
}

/* Returns why the binary cannot be stored, or NULL if it can. */
static const char *fault_of_binary(const struct target *target, const struct buf *binary)
{
    if (binary->size == 0)
        return "its size is 0";
    return target->vendor->binary.is_torn && target->compiles_for_cpu &&
                   target->vendor->binary.is_torn(buf_span(binary))
               ? "a file was missing from the driver's cache"
               : NULL;
}

static void take_binaries(struct build *build, cl_program program, struct device_list devices)
{
    const uint64_t start = clock_ns();
    struct buf *binaries = arena_alloc(&build->arena, devices.count * sizeof *binaries);
    const cl_int status =
        binaries ? program_take_binaries(program, devices, binaries) : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = result_of_first(build, devices.at[i]);
        const bool wanted = result && result->outcome == OUTCOME_MISS;
        if (wanted && status == CL_SUCCESS)
            work_groups_mark_binary(build, &binaries[i]);
        const char *fault = status != CL_SUCCESS ? opencl_error_name(status)
                            : wanted             ? fault_of_binary(result->target, &binaries[i])
                                                 : NULL;
        if (wanted && binaries && !fault) {
            result->product.binary = binaries[i];
            result->product.finish_ns = (clock_ns() - start) / devices.count;
            continue;
        }
        if (binaries)
            buf_free(&binaries[i]);
        if (wanted)
            result_uncached(result,
                            cause_of(REASON_NO_BINARY, "the driver gave no binary (%s)", fault));
    }
}

static bool records_names_only(const struct build *build, const struct result *result,
                               bool describes_fully)
{
    const struct vendor *vendor = result->target->vendor;
    const char *version = result->target->driver_version;
    if (vendor->dialect.crashes_at_kernel_queries &&
        vendor->dialect.crashes_at_kernel_queries(version, span_of(build->plan->option_text)))
        return true;
    const bool takes_its_time =
        describes_fully || (result->product.binary.size &&
                            build->cache->settings.value[SETTING_FINISH].number == FINISH_INLINE);
    return !takes_its_time && vendor->binary.makes_kernels_slowly &&
           vendor->binary.makes_kernels_slowly(version);
}

static void describe_all(struct build *build, const struct compilation *compilation,
                         cl_program program)
{
    const struct device_list devices = compilation->devices;
    for (cl_uint i = 0; i < devices.count && build->plan->is_executable; i++) {
        struct result *result = result_of_first(build, devices.at[i]);
        if (!result)
            continue;
        const struct built_program built = {
            compilation->context,
            program,
            result->device,
            devices.at[0],
            result->target->vendor,
            buf_span(&result->product.binary),
            records_names_only(build, result, compilation->describes_fully),
            compilation->describes_fully};
        buf_free(&result->product.kernels);
        kernels_describe(&result->product.kernels, &built);
        kernels_summarize(buf_span(&result->product.kernels), &result->product.local_sizes);
    }
}

void build_describe(struct build *build, const struct compilation *compilation, cl_program program)
{
    const struct vendor *vendor = build->plan->vendor;
    any_binary_wanted(build, compilation->devices);
    describe_all(build, compilation, program);
    for (cl_uint i = 0; i < compilation->devices.count && vendor->binary.can_be_taken; i++) {
        struct result *result = result_of_first(build, compilation->devices.at[i]);
        struct cause cause;
        if (result && result->outcome == OUTCOME_MISS &&
            !vendor->binary.can_be_taken(buf_span(&result->product.kernels),
                                         result->target->driver_version, &cause))
            result_uncached(result, cause);
    }
}

void build_take(struct build *build, const struct compilation *compilation, cl_program program)
{
    if (any_binary_wanted(build, compilation->devices))
        take_binaries(build, program, compilation->devices);
    describe_all(build, compilation, program);
}

static bool put(const struct build *build, const struct result *result, enum item_kind kind,
                enum publish how, entry_editor *edit, struct error *error)
{
    struct arena arena = {0};
    struct entry_content content = describe_entry(build, result, &arena);
    if (edit && !arena.failed)
        edit(&content, &arena);
    const bool done =
        arena.failed ? fail_memory(error) : cache_put(build->cache, &content, kind, how, error);
    arena_free(&arena);
    return done;
}

static bool has_been_finished(const struct entry *entry)
{
    struct buf kernels = {0};
    bool finished = entry->section[SECTION_MACHINE_CODE].size > 0;
    entry_read(entry, SECTION_KERNELS, &kernels, NULL);
    struct cursor cursor = {.rest = buf_span(&kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        finished |= record_get(kernel, "variants").size > 0;
    buf_free(&kernels);
    return finished;
}

/* An entry is replaced only by a better one. Since the look-up, another process may have stored a
 * sound entry that is more finished. Or the entry that could not be read may be sound after all. */
static enum publish how_to_publish(const char *path, const struct result *result)
{
    if (!result->search.replace)
        return PUBLISH_IF_ABSENT;
    if (result->cause.reason == REASON_REFUSED || result->cause.reason == REASON_FORCED)
        return PUBLISH_REPLACE;

    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    struct error error = {0};
    const bool better =
        store_open(&entry, path, result->key, &record, &meta, &error)
            ? (!words_cover(buf_span(&result->product.local_sizes), span_of(meta.local_sizes)) ||
               has_been_finished(&entry)) &&
                  entry_check(&entry, NULL) && meta_is_trusted(&meta)
            : error.fault == FAULT_MEMORY;
    entry_close(&entry);
    buf_free(&record);
    return better ? PUBLISH_IF_ABSENT : PUBLISH_REPLACE;
}

static void store_entry(struct build *build, struct result *result, entry_editor *edit)
{
    struct arena arena = {0};
    struct error error;
    const char *dir = build->cache->dir;
    const enum publish how =
        how_to_publish(store_path(&arena, dir, result->key, ITEM_ENTRY), result);
    const bool stored = put(build, result, ITEM_ENTRY, how, edit, &error);
    if (stored) {
        store_remove(store_path(&arena, dir, result->key, ITEM_FAILED), NULL);
        store_remove(store_path(&arena, dir, result->key, ITEM_UNCACHED), NULL);
        store_remove(store_path(&arena, dir, result->key, ITEM_DROPPED), NULL);
    }
    arena_free(&arena);
    if (!stored)
        result_uncached(result, cause_of(REASON_CANNOT_STORE, "%s", error.text));
}

void build_store(struct build *build, struct result *result, entry_editor *edit)
{
    struct cause cause;
    if (result->outcome == OUTCOME_HIT)
        return;
    if (!cache_can_store(build->cache, &cause)) {
        if (result->outcome == OUTCOME_MISS)
            result_uncached(result, cause);
        return;
    }
    if (result->outcome == OUTCOME_MISS)
        store_entry(build, result, edit);
    if (result->outcome != OUTCOME_MISS)
        put(build, result, kind_for_outcome(result->outcome, reason_name(result->cause.reason)),
            PUBLISH_REPLACE, edit, NULL);
}

struct result *build_store_local_copy(struct build *build, const struct result *result)
{
    struct cause unused;
    struct buf fields = {0};
    if (!build->plan->vendor->binary.needs_machine_code || !build_is_unfinished(build, result) ||
        !cache_can_store(build->cache, &unused))
        return NULL;
    const struct digest key = local_copy_key(result, &fields);
    struct result *copy =
        fields.failed ? NULL
                      : result_new(build, result->device, result->target, key, buf_span(&fields));
    buf_free(&fields);
    if (!copy || build_find_again(build, copy))
        return copy;

    /* The product is only borrowed. Afterwards the copy has what was stored. */
    copy->product = result->product;
    result_miss(copy, cause_of(REASON_PORTABLE,
                               "it is a copy of the portable entry %s, to be finished here",
                               digest_hex(result->entry_key).text));
    build_store(build, copy, NULL);
    copy->product = (struct product){0};
    build_read_local(build, key, &copy->product);
    return copy;
}
