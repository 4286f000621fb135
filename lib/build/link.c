#include "build/link.h"

#include "base/record.h"
#include "base/words.h"
#include "driver/program.h"

cl_int link_plan_units(struct build *build, struct device_list devices,
                       struct header_table *headers)
{
    struct recipe *recipe = &build->recipe;
    recipe->inputs = arena_alloc(&build->arena, recipe->unit_count * sizeof *recipe->inputs);
    for (size_t i = 0; i < recipe->unit_count; i++) {
        struct build *unit = recipe->inputs ? arena_alloc(&build->arena, sizeof *unit) : NULL;
        if (!unit)
            return CL_OUT_OF_HOST_MEMORY;
        recipe->inputs[recipe->input_count++] = (struct link_input){.made_by = unit, .unit = unit};
        const cl_int status = build_plan(unit, build->cache, &recipe->units[i], devices, headers);
        if (status != CL_SUCCESS)
            return status;
        unit->time_ns = build->time_ns;
    }
    return CL_SUCCESS;
}

static const struct result *result_of(const struct build *build, const struct target *target)
{
    VEC_EACH(result, &build->results)
        if (digest_equal((*result)->target->digest, target->digest))
            return *result;
    return NULL;
}

static bool find_part(const struct link_input *input, const struct target *target,
                      struct link_part *part)
{
    const struct result *result = input->made_by ? result_of(input->made_by, target) : NULL;
    if (result) {
        *part = (struct link_part){target->digest, result->key, buf_span(&result->binary)};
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
    if (!input->made_by)
        return true;
    const struct cause *own = &result_of(input->made_by, target)->cause;
    if (input->made_by->uncached.reason != REASON_NONE)
        own = &input->made_by->uncached;
    else if (own->reason != REASON_SOURCE_CHANGED && own->reason != REASON_ENVIRONMENT_CHANGED &&
             own->reason != REASON_MEMORY && own->reason != REASON_UNREADABLE_INCLUDE)
        return true;
    return because(cause, own->reason, "in an input, %.1000s", own->text);
}

bool link_inputs_are_known(const struct build *build, struct cause *cause)
{
    for (size_t i = 0; i < build->recipe.input_count; i++)
        VEC_EACH(result, &build->results)
            if (!is_known(&build->recipe.inputs[i], (*result)->target, cause))
                return false;
    return true;
}

void link_write_key(struct buf *fields, const struct build *build, const struct result *result)
{
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        struct link_part part;
        find_part(&build->recipe.inputs[i], result->target, &part);
        record_add_text(fields, "input", digest_hex(part.key).text);
    }
}

static cl_program load_input(struct build *build, const struct link_input *input,
                             cl_context context, struct device_list devices, cl_int *status)
{
    struct span *binaries = arena_alloc(&build->arena, devices.count * sizeof *binaries);
    *status = CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; binaries && i < devices.count; i++) {
        struct link_part part;
        find_part(input, build_result(build, devices.at[i])->target, &part);
        binaries[i] = part.binary;
    }
    return binaries ? program_load_object(context, build->results.at[0]->target->vendor, devices,
                                          binaries, status)
                    : NULL;
}

static cl_int make_real(struct build *build, struct link_input *input, cl_context context,
                        struct device_list devices)
{
    cl_int status = CL_SUCCESS;
    if (!input->program && input->unit)
        input->program = build_run(input->unit, context, &status);
    if (input->program || status != CL_SUCCESS)
        return status;

    /* The layer must answer as the driver would; the others promise only what was asked for. */
    const bool loses_something =
        build->results.at[0]->target->vendor->objects_lose_arguments &&
        (input->unit ? input->unit->options.argument_info : input->compile != NULL);
    if (!loses_something)
        input->program = load_input(build, input, context, devices, &status);
    if (!input->program && input->unit)
        input->program = build_compile(input->unit, context, devices, &status);
    else if (!input->program && input->compile)
        input->program = input->compile(input->data);
    return input->program ? CL_SUCCESS : status != CL_SUCCESS ? status : CL_INVALID_PROGRAM;
}

cl_program link_run(struct build *build, cl_context context, struct device_list devices,
                    const char *options, cl_int *status)
{
    const struct recipe *recipe = &build->recipe;
    cl_program *programs = arena_alloc(&build->arena, recipe->input_count * sizeof(cl_program));
    *status = programs ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; *status == CL_SUCCESS && i < recipe->input_count; i++) {
        *status = make_real(build, &recipe->inputs[i], context, devices);
        programs[i] = recipe->inputs[i].program;
    }
    if (*status != CL_SUCCESS)
        return NULL;

    /* A header may have changed while a unit was compiled. */
    struct cause cause;
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_MISS && !link_inputs_are_known(build, &cause)) {
            (*result)->outcome = OUTCOME_UNCACHED;
            (*result)->cause = cause;
        }
    }
    return program_link(context, build->results.at[0]->target->vendor, devices, programs,
                        (cl_uint)recipe->input_count, options, status);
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
    for (size_t i = 0; whole && i < build->recipe.input_count; i++) {
        struct link_part part;
        whole = find_part(&build->recipe.inputs[i], result->target, &part) && part.binary.size;
        record_add_text(&item, "key", digest_hex(part.key).text);
        record_add(&item, "binary", part.binary);
        record_add_buf(record, "input", &item);
    }
    buf_free(&item);
    return whole;
}

void link_read_inputs(struct span record, struct digest target, struct arena *arena,
                      struct recipe *recipe)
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
    recipe->inputs = inputs.at;
    recipe->input_count = inputs.count;
}

static void name_missing_symbols(const struct build *build, struct result *result)
{
    struct buf needed = {0};
    struct buf defined = {0};
    struct buf missing = {0};
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        struct link_part part;
        find_part(&build->recipe.inputs[i], result->target, &part);
        result->target->vendor->list_symbols(part.binary, &needed, &defined);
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
    if (result->error == CL_LINK_PROGRAM_FAILURE && result->target->vendor->list_symbols)
        name_missing_symbols(build, result);
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        const struct build *unit = build->recipe.inputs[i].unit;
        const struct result *own = unit ? build_result(unit, result->device) : NULL;
        if (own && own->outcome == OUTCOME_FAILED)
            because(&result->cause, own->cause.reason, "%.500s could not be compiled: %.400s",
                    unit->recipe.file ? unit->recipe.file : "an input", own->cause.text);
    }
}

static void join_logs(struct build *build, struct result *result)
{
    struct buf joined = {0};
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        const struct build *unit = build->recipe.inputs[i].unit;
        struct result *own = unit ? build_result(unit, result->device) : NULL;
        /* After a hit of the link, its units have not been looked at. */
        if (own && result->outcome == OUTCOME_HIT && own->next_place == 0)
            build_look_up(unit, own);
        if (own && span_trim(buf_span(&own->log)).size)
            buf_printf(&joined, "%s:\n%s%s",
                       unit->recipe.file ? unit->recipe.file : "a source in memory",
                       buf_text(&own->log), span_ends(buf_span(&own->log), "\n") ? "" : "\n");
    }
    buf_add(&joined, buf_span(&result->log));
    buf_free(&result->log);
    result->log = joined;
}

void link_join_logs(struct build *build)
{
    VEC_EACH(result, &build->results)
        if (build->recipe.unit_count)
            join_logs(build, *result);
}

void link_release(struct build *build)
{
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        program_release(build->recipe.inputs[i].program);
        if (build->recipe.inputs[i].unit)
            build_free(build->recipe.inputs[i].unit);
    }
    build->recipe.input_count = 0;
}
