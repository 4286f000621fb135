#include "stand_in/code.h"

#include <stdatomic.h>

#include "base/words.h"
#include "flow/describe.h"
#include "key/spirv.h"
#include "opencl/program.h"
#include "os/file_digest.h"
#include "os/folder.h"
#include "store/application.h"

#define BINARY_MARK "clcc stand-in\n"

static atomic_bool has_failed_lately;

static struct span reply_of(const struct code *code)
{
    return record_get(buf_span(&code->record), "reply");
}

static struct span recipe_in(struct span record)
{
    return record_get(record_get(record, "question"), "recipe");
}

static enum stage stage_in(struct span record)
{
    return stage_named(record_text(recipe_in(record), "stage"));
}

/* ---- On the real device ---- */

struct real_build {
    cl_context context;
    struct buf *trouble;
    bool has_stubs;
    struct arena arena;
    VEC(int) aliases;
};

static bool headers_are_unchanged(struct real_build *build, struct span reply)
{
    struct cursor cursor = {.rest = reply};
    for (struct span header; record_next_named(&cursor, "header", &header);) {
        const char *path = record_text(header, "path");
        struct digest now;
        if (!file_digest(path, &(struct digest_memory){0}, &now, &(struct error){0}) ||
            !span_is(record_get(header, "digest"), digest_hex(now).text)) {
            buf_printf(build->trouble, "error: %s has changed since the program was built\n", path);
            return false;
        }
    }
    return true;
}

/* Drivers disagree about quoting, so the folders go by their aliases. */
static const char *complete_options(struct real_build *build, struct span reply,
                                    const char *options)
{
    if (build->has_stubs && record_get(reply, "source").size)
        options = arena_printf(&build->arena, "%s -D" STUBS_MACRO, options);
    struct cursor cursor = {.rest = reply};
    for (struct span folder; record_next_named(&cursor, "folder", &folder);) {
        const char *alias = NULL;
        const int fd = folder_open_alias(folder.data, 0, &build->arena, &alias);
        if (fd >= 0 && VEC_PUSH(&build->arena, &build->aliases, fd))
            options = arena_printf(&build->arena, "%s -I%s", options, alias);
    }
    return options;
}

static cl_program build_really(struct real_build *build, struct span record);

static cl_program link_really(struct real_build *build, struct span record, const char *options,
                              cl_int *status)
{
    VEC(cl_program) inputs = {0};
    struct cursor cursor = {.rest = record};
    bool is_whole = true;
    for (struct span input; is_whole && record_next_named(&cursor, "input", &input);) {
        cl_program object = build_really(build, input);
        is_whole = object && VEC_PUSH(&build->arena, &inputs, object);
    }
    cl_program program = is_whole
                             ? program_link(build->context, ONE_DEVICE(stand_in.device), inputs.at,
                                            (cl_uint)inputs.count, options, false, status)
                             : NULL;
    VEC_EACH(input, &inputs)
        program_release(*input);
    return program;
}

static cl_program create_really(cl_context context, struct span source, struct span constants,
                                cl_int *status)
{
    if (!spirv_is_module(source))
        return program_create(context, stand_in.device, source, status);
    struct buf edited = {0};
    cl_program program =
        spirv_write_constants(source, constants, &edited)
            ? module_create(context, stand_in.device, buf_span(&edited), span_of(""), status)
            : NULL;
    buf_free(&edited);
    return program;
}

static cl_program build_with_options(struct real_build *build, struct span record,
                                     const char *options)
{
    const struct span reply = record_get(record, "reply");
    const enum stage stage = stage_in(record);
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    buf_resize(build->trouble, 0);
    if (build->arena.failed)
        return NULL;
    cl_program program = stage == STAGE_LINK
                             ? link_really(build, record, options, &status)
                             : create_really(build->context, record_get(reply, "source"),
                                             record_get(recipe_in(record), "constants"), &status);
    if (program && stage == STAGE_BUILD)
        status = program_build(program, ONE_DEVICE(stand_in.device), options);
    else if (program && stage == STAGE_COMPILE)
        status = program_compile_object(program, ONE_DEVICE(stand_in.device), options, span_of(""));
    if (program && status == CL_SUCCESS)
        return program;
    if (program)
        buf_add_text(build->trouble, query_build_log(&build->arena, program, stand_in.device));
    if (build->trouble->size == 0)
        buf_printf(build->trouble, "error: the driver returned %s\n", opencl_error_name(status));
    program_release(program);
    return NULL;
}

static cl_program build_really(struct real_build *build, struct span record)
{
    const struct span reply = record_get(record, "reply");
    struct cursor cursor = {.rest = reply};
    cl_program program = NULL;
    if (!headers_are_unchanged(build, reply))
        return NULL;
    for (struct span options; !program && record_next_named(&cursor, "options", &options);)
        program = build_with_options(build, record, complete_options(build, reply, options.data));
    return program;
}

static cl_program make_attempt(struct code *code, struct attempt *attempt, cl_context context)
{
    struct real_build build = {context, &attempt->trouble, .has_stubs = attempt != &code->whole};
    if (!attempt->was_made)
        attempt->program = build_really(&build, buf_span(&code->record));
    attempt->was_made = true;
    VEC_EACH(fd, &build.aliases)
        folder_close_alias(*fd);
    arena_free(&build.arena);
    return attempt->program;
}

cl_program code_real(struct code *code, cl_context context, const char *kernel)
{
    const bool is_spared = words_hold(record_get(reply_of(code), "spared"), span_of(kernel));
    cl_program program = is_spared ? make_attempt(code, &code->with_stubs, context) : NULL;
    return program ? program : make_attempt(code, &code->whole, context);
}

/* ---- The verdict ---- */

bool code_is_unjudged(const struct code *code)
{
    return record_number(reply_of(code), "unjudged");
}

cl_program_binary_type code_type(const struct code *code)
{
    if (code->record.size == 0 || code->status != CL_SUCCESS)
        return CL_PROGRAM_BINARY_TYPE_NONE;
    if (record_number(reply_of(code), "executable"))
        return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return stage_in(buf_span(&code->record)) == STAGE_LINK ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                           : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

/* The target has what the stubs stand for, so they make its verdict the more likely one. */
static void judge_really(struct code *code, cl_context context)
{
    struct buf news = {0};
    cl_program program = record_number(reply_of(code), "stubs")
                             ? make_attempt(code, &code->with_stubs, context)
                             : NULL;
    program = program ? program : make_attempt(code, &code->whole, context);
    if (!program) {
        code->status = stage_failure(stage_in(buf_span(&code->record)));
        buf_set(&code->log, buf_span(code->with_stubs.was_made ? &code->with_stubs.trouble
                                                               : &code->whole.trouble));
    } else if (code_type(code) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        kernels_describe(&code->kernels,
                         &(struct built_program){context, program, stand_in.device, stand_in.device,
                                                 .vendor = stand_in.vendor});
    }
    record_add(&news, "key", record_get(reply_of(code), "key"));
    record_add_number(&news, "error", (uint64_t)-code->status);
    record_add(&news, "log", buf_span(&code->log));
    record_add(&news, "kernels", buf_span(&code->kernels));
    tool_tell(KIND_VERDICT, &news);
}

static void take_reply(struct code *code, cl_context context)
{
    const struct span reply = reply_of(code);
    code->status = -(cl_int)record_number(reply, "error");
    buf_set(&code->log, record_get(reply, "log"));
    buf_set(&code->kernels, record_get(reply, "kernels"));
    if (reply.size && code_is_unjudged(code))
        judge_really(code, context);
    if (code->record.failed || code->log.failed || code->kernels.failed) {
        code->status = CL_OUT_OF_HOST_MEMORY;
    } else if (reply.size == 0) {
        code->status = CL_COMPILER_NOT_AVAILABLE;
        buf_add_text(&code->log, "error: 'clcc run', which compiles for this device, has ended\n");
    }
    if (code->status != CL_SUCCESS)
        atomic_store(&has_failed_lately, true);
}

void code_note_launch(void)
{
    if (atomic_exchange(&has_failed_lately, false))
        tool_tell(KIND_LAUNCH, &(struct buf){0});
}

/* Writes the record of a code. */
static void ask_for_build(struct buf *record, struct span question, struct span inputs)
{
    struct buf copy = {0};
    struct buf reply = {0};
    buf_set(&copy, question);
    if (tool_ask(KIND_BUILD, &copy, &reply)) {
        record_add(record, "question", question);
        record_add_buf(record, "reply", &reply);
        record_add_text(record, "folder", stand_in.folder);
        buf_add(record, inputs);
    }
    buf_free(&reply);
}

void code_make(struct code *code, cl_context context, const struct recipe *recipe,
               struct span inputs)
{
    struct arena arena = {0};
    struct buf question = {0};
    struct buf text = {0};
    struct recipe named = *recipe;
    named.application = application_name(&arena);
    named.options = recipe->options ? folder_share_aliases(&arena, recipe->options) : NULL;
    recipe_write(&text, &named);
    /* A link is planned where its first input was compiled. */
    const char *directory = inputs.size ? NULL : path_current(&arena);
    struct cursor cursor = {.rest = inputs};
    for (struct span input; record_next_named(&cursor, "input", &input);) {
        record_add(&text, "unit", recipe_in(input));
        record_add(&question, "input", record_get(record_get(input, "reply"), "key"));
        directory = directory ? directory : record_text(record_get(input, "question"), "directory");
    }
    record_add_buf(&question, "recipe", &text);
    record_add_text(&question, "directory", directory);
    code->record.failed = question.failed || arena.failed;
    if (!code->record.failed)
        ask_for_build(&code->record, buf_span(&question), inputs);
    take_reply(code, context);
    buf_free(&text);
    buf_free(&question);
    arena_free(&arena);
}

/* ---- Binaries ---- */

struct span code_binary(struct code *code)
{
    struct buf question = {0};
    if (code->binary.size == 0 && code_type(code) != CL_PROGRAM_BINARY_TYPE_NONE) {
        record_add(&question, "key", record_get(reply_of(code), "key"));
        tool_ask(KIND_BINARY, &question, &code->binary);
        buf_add(&code->binary, buf_span(&code->record));
        buf_add_number(&code->binary, code->record.size, sizeof(uint64_t));
        buf_add_text(&code->binary, BINARY_MARK);
    }
    return code->binary.failed ? span_of("") : buf_span(&code->binary);
}

/* The reply of an earlier run names files that are gone, and this run is to pack the program. */
static void ask_again(struct buf *record, struct span old, unsigned depth)
{
    struct buf inputs = {0};
    struct buf input = {0};
    struct cursor cursor = {.rest = old};
    for (struct span each; depth < MAX_UNIT_DEPTH && record_next_named(&cursor, "input", &each);) {
        ask_again(&input, each, depth + 1);
        record_add_buf(&inputs, "input", &input);
    }
    ask_for_build(record, record_get(old, "question"), buf_span(&inputs));
    record->failed |= inputs.failed;
    buf_free(&inputs);
    buf_free(&input);
}

static struct span record_in_binary(struct span binary)
{
    const size_t tail = sizeof(uint64_t) + strlen(BINARY_MARK);
    if (binary.size < tail || !span_ends(binary, BINARY_MARK))
        return span_of("");
    const size_t end = binary.size - tail;
    const uint64_t size =
        cursor_number(&(struct cursor){.rest = span_after(binary, end)}, sizeof(uint64_t));
    return size <= end ? (struct span){binary.data + end - size, (size_t)size} : span_of("");
}

void code_load(struct code *code, cl_context context, struct span binary)
{
    const struct span record = record_in_binary(binary);
    if (recipe_in(record).size == 0) {
        code->status = CL_INVALID_BINARY;
        tool_complain("", "the application has loaded a binary of its own, which a stand-in can "
                          "neither run nor pack, and has got CL_INVALID_BINARY");
        return;
    }
    if (span_is(record_get(record, "folder"), stand_in.folder)) {
        buf_set(&code->record, record);
    } else {
        tool_tell(KIND_OLD_BINARY, &(struct buf){0});
        ask_again(&code->record, record, 0);
    }
    take_reply(code, context);
    if (code->status != CL_SUCCESS && code->status != CL_OUT_OF_HOST_MEMORY)
        code->status = CL_INVALID_BINARY;
}

void code_free(struct code *code)
{
    program_release(code->whole.program);
    program_release(code->with_stubs.program);
    buf_free(&code->record);
    buf_free(&code->log);
    buf_free(&code->kernels);
    buf_free(&code->binary);
    buf_free(&code->whole.trouble);
    buf_free(&code->with_stubs.trouble);
    *code = (struct code){0};
}
