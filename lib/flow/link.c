#include "flow/link.h"

#include "base/record.h"
#include "base/words.h"
#include "flow/stages.h"
#include "os/clock.h"
#include "target/target.h"

static bool find_part(const struct link_input *input, const struct target *target,
                      struct link_part *part)
{
    const struct result *result = input->made_by ? result_of_target(input->made_by, target) : NULL;
    if (result) {
        *part = (struct link_part){target->digest, result->key,
                                   result_is_portable(result) ? span_of("")
                                                              : buf_span(&result->product.binary)};
        return true;
    }
    VEC_EACH(known, &input->parts) {
        if (digest_equal(known->target, target->digest)) {
            *part = *known;
            return true;
        }
    }
    *part = (struct link_part){.binary = span_of("")};
    return false;
}

static bool is_known(const struct link_input *input, const struct target *target,
                     struct cause *cause)
{
    struct link_part part;
    if (!find_part(input, target, &part))
        return because(cause, REASON_NO_BINARY, "an input has no binary for this device");
    if (input->is_lesser)
        return because(cause, REASON_SOURCE_CHANGED,
                       "an input's headers have changed since it was compiled");
    const struct cause *own = input->made_by ? &input->made_by->uncached : NULL;
    return !own || own->reason == REASON_NONE ||
           because(cause, own->reason, "in an input, %.1000s", own->text);
}

struct traits link_inherit_traits(const struct build *build)
{
    struct traits traits = {.uneven_groups = true};
    for (size_t i = 0; i < build->input_count; i++) {
        const struct build *maker = build->inputs[i].made_by;
        const struct traits own = maker ? maker->plan->traits : (struct traits){0};
        traits.reads_files |= own.reads_files;
        traits.has_flags |= own.has_flags;
        traits.uneven_groups &= own.uneven_groups;
        traits.asks_even_groups |= i == 0 && own.asks_even_groups;
    }
    return traits;
}

bool link_inputs_are_known(const struct build *build, struct cause *cause)
{
    for (size_t i = 0; i < build->input_count; i++)
        for (cl_uint j = 0; j < build->plan->devices.count; j++)
            if (!is_known(&build->inputs[i], build->plan->targets[j], cause))
                return false;
    return true;
}

void link_write_key(struct buf *fields, const struct build *build, const struct target *target)
{
    for (size_t i = 0; i < build->input_count; i++) {
        struct link_part part;
        find_part(&build->inputs[i], target, &part);
        record_add_text(fields, "input", digest_hex(part.key).text);
    }
}

bool link_write_recipe_ids(struct buf *fields, const struct build *build)
{
    for (size_t i = 0; i < build->input_count; i++) {
        const struct build *maker = build->inputs[i].made_by;
        if (!maker)
            return false;
        record_add_text(fields, "input", digest_hex(maker->plan->recipe_id).text);
    }
    return true;
}

cl_program link_load_input(struct build *build, const struct link_input *input, cl_context context,
                           struct device_list devices, cl_int *status)
{
    struct span *binaries = arena_alloc(&build->arena, devices.count * sizeof *binaries);
    *status = CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; binaries && i < devices.count; i++) {
        struct link_part part;
        find_part(input, build_result(build, devices.at[i])->target, &part);
        binaries[i] = part.binary;
    }
    return binaries ? program_load_object(context, &build->plan->vendor->binary.load, devices,
                                          binaries, status)
                    : NULL;
}

bool link_needs_sources(const struct build *build)
{
    const struct vendor_binary *binary = &build->plan->vendor->binary;
    return (build->plan->traits.has_flags && binary->objects_lose_options) ||
           (binary->cannot_load_objects &&
            binary->cannot_load_objects(build->plan->targets[0]->driver_version));
}

bool link_input_of_program(struct link_input *input, struct arena *arena, cl_program program,
                           const struct span *given, struct device_list devices,
                           const struct cache *cache)
{
    struct buf *binaries = arena_alloc(arena, devices.count * sizeof *binaries);
    if (!binaries || opencl.clRetainProgram(program) != CL_SUCCESS)
        return false;
    input->program = program;
    if (!given && cache->no_writing.reason != REASON_DISABLED)
        program_take_binaries(program, devices, binaries);
    for (cl_uint i = 0; i < devices.count; i++) {
        cl_int status = CL_SUCCESS;
        const struct target *target = target_of(devices.at[i], &cache->memory, &status);
        const struct span bytes = given ? given[i] : buf_span(&binaries[i]);
        const struct span binary = {arena_copy(arena, bytes), bytes.size};
        if (target && binary.size && !arena->failed)
            VEC_PUSH(arena, &input->parts,
                     (struct link_part){target->digest, digest_of(binary), binary});
        buf_free(&binaries[i]);
    }
    return true;
}

bool link_write_inputs(struct buf *record, const struct build *build, const struct result *result)
{
    struct buf item = {0};
    bool whole = true;
    for (size_t i = 0; whole && i < build->input_count; i++) {
        struct link_part part;
        whole = find_part(&build->inputs[i], result->target, &part) && part.binary.size;
        record_add_text(&item, "key", digest_hex(part.key).text);
        record_add(&item, "binary", part.binary);
        record_add_buf(record, "input", &item);
    }
    buf_free(&item);
    return whole;
}

void link_read_inputs(struct span record, struct digest target, struct arena *arena,
                      struct build_request *request)
{
    VEC(struct link_input) inputs = {0};
    struct cursor cursor = {.rest = record};
    for (struct span item; record_next_named(&cursor, "input", &item);) {
        struct link_input input = {0};
        struct link_part part = {target, .binary = record_get(item, "binary")};
        digest_parse(record_get(item, "key"), &part.key);
        VEC_PUSH(arena, &input.parts, part);
        VEC_PUSH(arena, &inputs, input);
    }
    request->inputs = inputs.at;
    request->input_count = inputs.count;
}

static void name_missing_symbols(const struct build *build, struct result *result)
{
    struct buf needed = {0};
    struct buf defined = {0};
    struct buf missing = {0};
    for (size_t i = 0; i < build->input_count; i++) {
        struct link_part part;
        find_part(&build->inputs[i], result->target, &part);
        result->target->vendor->binary.list_symbols(part.binary, &needed, &defined);
    }
    struct span rest = buf_span(&needed);
    for (struct span name; span_split(&rest, ' ', &name);)
        if (!words_hold(buf_span(&defined), name))
            words_add(&missing, name);
    if (missing.size)
        because(&result->cause, REASON_BUILD_ERROR, "no input defines %s", buf_text(&missing));
    buf_free(&needed);
    buf_free(&defined);
    buf_free(&missing);
}

void link_explain(const struct build *build, struct result *result)
{
    if (result->error == CL_LINK_PROGRAM_FAILURE && result->target->vendor->binary.list_symbols)
        name_missing_symbols(build, result);
    for (size_t i = 0; i < build->input_count; i++) {
        const struct build *unit = build->inputs[i].unit;
        const struct result *own = unit ? build_result(unit, result->device) : NULL;
        if (own && own->outcome == OUTCOME_FAILED)
            because(&result->cause, own->cause.reason, "%.500s could not be compiled: %.400s",
                    unit->plan->recipe.file ? unit->plan->recipe.file : "an input",
                    own->cause.text);
    }
}

void link_make_units(struct build *build, unit_maker *make, void *data)
{
    for (size_t i = 0; i < build->input_count && build->inputs[i].unit; i++) {
        struct link_input *input = &build->inputs[i];
        const uint64_t start = clock_ns();
        input->unit->waited_ns = build->waited_ns;
        input->program = make(input->unit, data, &input->unit_status);
        build->waited_ns = input->unit->waited_ns;
        input->unit_ns = clock_ns() - start;
        if (input->unit_status != CL_SUCCESS)
            return;
    }
}
