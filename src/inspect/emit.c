#include "inspect/emit.h"

#include "backend/registry.h"
#include "backend/spirv/clang.h"
#include "base/record.h"
#include "cli/tool.h"
#include "key/spirv.h"

static const struct {
    const char *name;
    const char *suffix;
    const char *title;
} forms[] = {
    [EMIT_PREPROCESSED] = {"", ".i", ""},        [EMIT_BINARY] = {"binary", ".bin", "binary"},
    [EMIT_ASSEMBLY] = {"asm", ".s", "assembly"}, [EMIT_IR] = {"ir", ".ll", "IR"},
    [EMIT_SPIRV] = {"spirv", ".spv", "SPIR-V"},
};

enum emit_form emit_form_named(const char *name)
{
    for (enum emit_form form = EMIT_BINARY; form <= EMIT_SPIRV; form++)
        if (strcmp(name, forms[form].name) == 0)
            return form;
    die_usage("--emit takes binary, asm, ir or spirv, not '%s'", name);
}

const char *emit_suffix(enum emit_form form)
{
    return forms[form].suffix;
}

bool emit_is_text(enum emit_form form)
{
    return form != EMIT_BINARY && form != EMIT_SPIRV;
}

static bool is_bitcode(struct span code)
{
    return span_starts(code, "BC\xc0\xde");
}

static struct span intermediate_of(const struct inspector *inspector, struct span binary)
{
    return is_bitcode(binary) || spirv_is_module(binary) || !inspector->intermediate
               ? binary
               : inspector->intermediate(binary);
}

static bool convert(const char *name, const char *flag, struct span code, struct buf *out,
                    struct error *why)
{
    const char *program = llvm_program(name);
    name_list command = {0};
    struct buf errors = {0};
    if (!program)
        return fail(why, FAULT_ABSENT, "%s was not found: install it from LLVM", name);
    subprocess_add(&command, NAME_LIST(program, FILE_STANDARD_INPUT, "-o", "-", flag));
    const bool done = subprocess_run(command, code, out, &errors);
    const struct span said = span_until(tool_keep(&errors).data, '\n');
    return done || fail(why, FAULT_INVALID, "%s cannot read it, and may be too old: %.*s", program,
                        SPAN_ARG(said));
}

static bool emit_ir(struct span code, struct buf *out, struct error *why)
{
    if (is_bitcode(code))
        return convert("llvm-dis", NULL, code, out, why);
    if (!spirv_is_module(code))
        return fail(why, FAULT_ABSENT, "the binary holds none; try -S, or --target spirv");
    struct buf bitcode = {0};
    const bool done = convert("llvm-spirv", "-r", code, &bitcode, why) &&
                      convert("llvm-dis", NULL, buf_span(&bitcode), out, why);
    buf_free(&bitcode);
    return done;
}

static bool find_form(enum emit_form form, const struct entry_content *entry, struct buf *out,
                      struct error *why)
{
    const struct inspector *inspector =
        inspector_for(record_text(entry->section[SECTION_META], "vendor"));
    const struct span binary = entry->section[SECTION_BINARY];
    const struct span code = form == EMIT_BINARY ? binary : intermediate_of(inspector, binary);
    if (form == EMIT_IR)
        return emit_ir(code, out, why);
    if (form == EMIT_ASSEMBLY && inspector->disassemble &&
        !span_is(record_get(entry->section[SECTION_META], "step"), "compile"))
        return inspector->disassemble(entry, out, why);
    if (form == EMIT_ASSEMBLY)
        return fail(why, FAULT_ABSENT, "the binary holds no machine code; try --emit ir");
    if (form == EMIT_SPIRV && !spirv_is_module(code))
        return fail(why, FAULT_ABSENT, "the binary holds none; --target spirv makes it with clang");
    buf_add(out, code);
    return true;
}

bool emit(enum emit_form form, const struct entry_content *entry, const char *label,
          struct buf *out)
{
    struct error why;
    if (find_form(form, entry, out, &why))
        return true;
    complain("%s on %s: no %s: %s", label, record_text(entry->section[SECTION_META], "device"),
             forms[form].title, why.text);
    return false;
}
