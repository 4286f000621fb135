/* The log parser, on real drivers' logs: see tests/data/logs. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/print.h"
#include "cli/tool.h"
#include "diagnostics/render.h"
#include "support.h"
#include "vendor/registry.h"

static const char *const drivers[] = {"pocl",   "rusticl", "oclgrind",  "intel",
                                      "nvidia", "amd",     "intel-gpu", "rusticl25"};

static struct span read_sample(const char *name)
{
    struct buf text = {0};
    assert_true(file_read(tool_printf("%s/tests/data/logs/%s", getenv("SOURCE_DIR"), name), 1 << 20,
                          &text, NULL));
    return tool_keep(&text);
}

/* One section of a driver's file. */
static struct span captured(const char *driver, const char *section)
{
    const char *start =
        strstr(read_sample(tool_printf("%s.log", driver)).data, tool_printf("--- %s\n", section));
    assert_non_null(start);
    start = strchr(start, '\n');
    const char *end = strstr(start, "\n--- ");
    return end ? span_between(start, end) : span_of(start);
}

static diagnostic_list parsed(struct span log)
{
    diagnostic_list list = {0};
    diagnostics_parse(log, &list);
    return list;
}

/* The log as `clcc build` prints it, after a real scan of the source. */
static const char *rendered(const char *driver, struct span source, struct span log)
{
    struct plan plan = {.recipe = {.source = source, .file = "k.cl"}, .directory = "/work"};
    const struct target target = {
        .vendor = vendor_named(driver), .device_name = driver, .driver_version = ""};
    struct cause cause = {0};
    struct collection collection = {0};
    write_bytes("inc/outer.h", read_sample("inc/outer.h"));
    write_bytes("inc/v.h", read_sample("inc/v.h"));
    options_parse(&plan.options, &scratch, "-I inc", false);
    assert_true(scan_run(&plan.scan,
                         &(struct scan_input){.source = source, .options = &plan.options}, &cause));
    collect_log(&collection, &(struct build_log){&plan, &target, log, .output = span_of("")});

    struct buf text = {0};
    FILE *stream = fopen("rendered", "wb");
    render_diagnostics(stream, &collection, false);
    fclose(stream);
    assert_true(file_read("rendered", SIZE_MAX / 8, &text, NULL));
    const char *kept = tool_keep(&text).data;
    scan_free(&plan.scan);
    return kept;
}

static const char *rendered_sample(const char *driver, const char *name)
{
    return rendered(driver, read_sample(tool_printf("%s.cl", name)), captured(driver, name));
}

TEST(every_drivers_errors_read_the_same)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        const char *text = rendered_sample(drivers[i], "errors");
        assert_ptr_equal(
            text,
            strstr(text, "In file included from k.cl:1:\n"
                         "In file included from inc/outer.h:2:\n"
                         "inc/v.h:3:27: error: use of undeclared identifier 'nothing'\n"
                         "    3 | int broken(void) { return nothing; }\n"
                         "      |                           ^~~~~~~\n"
                         "k.cl:7:9: error: use of undeclared identifier 'undeclared'\n"
                         "    7 |         o[0] = undeclared;\n"
                         "      |                ^~~~~~~~~~\n"
                         "k.cl:8:12: error: use of undeclared identifier 'missing_in_macro'\n"));
        assert_holds(text, "k.cl:3:25: note: expanded from ");
        assert_holds(text, "k.cl:9:22: error: too many arguments");
        const diagnostic_list list = parsed(captured(drivers[i], "errors"));
        VEC_EACH(diagnostic, &list)
            assert_int_equal(diagnostic->severity, SEVERITY_ERROR);
    }
}

TEST(line_directives_read_the_same)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        assert_string_equal(rendered_sample(drivers[i], "line"),
                            "template.in:100:39: error: use of undeclared identifier 'first'\n"
                            "  100 | kernel void k(global int *o) { o[0] = first; }\n"
                            "      |                                       ^~~~~\n"
                            "template.in:7:39: error: use of undeclared identifier 'second'\n"
                            "    7 | kernel void j(global int *o) { o[0] = second; }\n"
                            "      |                                       ^~~~~~\n");
}

TEST(a_wrong_line_is_never_quoted)
{
    /* Two lines are line 1; and a #line that may be in a dead branch. */
    assert_string_equal(rendered("pocl", span_of("a\n#line 1\nb\n"),
                                 span_of("error: /c/tempfile_abcdef.cl:1:1: x")),
                        "k.cl:1:1: error: x\n");
    const struct span source = span_of("#if X\n#line 50\n#endif\nb\n");
    assert_string_equal(rendered("pocl", source, span_of("error: /c/tempfile_abcdef.cl:50:1: x")),
                        "k.cl:50:1: error: x\n");
    assert_string_equal(rendered("nvidia", source, span_of("<kernel>:4:1: error: x")),
                        "k.cl:4:1: error: x\n    4 | b\n      | ^\n");
}

TEST(messages_without_a_place)
{
    static const char *const cases[][3] = {
        {"pocl", "link", "k.cl: error: Cannot find symbol nowhere in kernel library\n"},
        {"rusticl", "link", "k.cl: error: Unresolved external reference to \"nowhere\".\n"},
        {"nvidia", "link", "k.cl: error: ptxas: Unresolved extern function 'nowhere'\n"},
        {"amd", "link",
         "k.cl: error: ld.lld: undefined hidden symbol: nowhere\nk.cl: note: referenced by 'k'\n"},
        {"amd", "memory",
         "k.cl: error: local memory (4194304) exceeds limit (65536) in function 'k'\n"},
        {"intel-gpu", "link", "k.cl: error: unresolved external symbol nowhere in kernel 'k'\n"},
        {"intel-gpu", "option", "k.cl: error: Unrecognized build options: -cl-bogus\n"},
        {"rusticl25", "link", "k.cl: error: Unresolved external reference to \"nowhere\".\n"},
        {"rusticl25", "option", "k.cl: error: Couldn't create Clang invocation.\n"},
        {"nvidia", "memory",
         "k.cl: error: ptxas: Entry function 'k' uses too much shared data (0x400004 bytes, "
         "0x38c00 max)\n"},
        {"pocl", "option", "k.cl: error: Invalid build option: -cl-bogus\n"},
        {"intel", "option", "k.cl: error: Unrecognized build options: -cl-bogus\n"},
        {"oclgrind", "option", "k.cl: error: unknown argument: '-cl-bogus'\n"},
        {"intel", "memory", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(rendered(cases[i][0], span_of(""), captured(cases[i][0], cases[i][1])),
                            cases[i][2]);
    assert_holds(rendered("intel", span_of(""), captured("intel", "link")),
                 "k.cl: error: Symbols not found: [ nowhere ]\n");
    assert_holds(rendered("nvidia", span_of(""), captured("nvidia", "verbose")),
                 "k.cl: note: ptxas: 0 bytes stack frame, 0 bytes spill");
    assert_holds(rendered("rusticl", span_of(""), captured("rusticl", "define")),
                 "<command line>:4:9: warning: 'AA' macro redefined [-Wmacro-redefined]\n");
    assert_holds(rendered("pocl", span_of(""), captured("pocl", "define")),
                 "<command line>:7:17: note: expanded from here\n");
    assert_string_equal(rendered("nvidia", span_of(""),
                                 span_of("ptxas application ptx input, line 44; error   : Bad")),
                        "k.cl: error: ptxas application ptx input, line 44: Bad\n");
}

TEST(a_repeated_warning_is_said_once)
{
    const char *text = rendered_sample("pocl", "warning");
    const char *first = strstr(text, "warning: mind this");
    assert_true(first && !strstr(first + 1, "warning: mind this"));
}

TEST(every_line_of_the_gpu_drivers_is_understood)
{
    static const char *const names[] = {"amd", "intel-gpu", "rusticl25"};
    static const char *const sections[] = {"warning", "fatal",  "link",
                                           "memory",  "option", "define"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(sections); j++) {
            const diagnostic_list list = parsed(captured(names[i], sections[j]));
            VEC_EACH(diagnostic, &list)
                assert_int_not_equal(diagnostic->severity, SEVERITY_TEXT);
        }
    }
    assert_null(strstr(rendered_sample("amd", "warning"), "argument unused"));
}

TEST(a_drivers_folder_for_embedded_headers_is_not_shown)
{
    static const char *const folders[] = {"/tmp/openclon12", "/var/tmp/comgr-94fba6/include"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_holds(rendered("other", read_sample("errors.cl"),
                              span_of(tool_printf("%s/inc/v.h:2:1: error: x", folders[i]))),
                     "\ninc/v.h:2:1: error: x\n    2 | int helper(int a);\n");
}

TEST(what_is_not_understood_is_kept)
{
    static const char log[] = "something new\n  indented: 1\nsomething new\nIn file included from "
                              "a.h:1:\nit has: error: inside\n";
    assert_string_equal(rendered("other", span_of(""), span_of(log)), log);
}

TEST(quoted_source_is_not_taken_for_a_diagnostic)
{
    assert_int_equal(
        parsed(span_of("input.cl:1:1: error: real\nx.cl:9:9: error: quoted\n^\n")).count, 1);
    const diagnostic_list list =
        parsed(span_of("error: odd: dir/a:1.h:3:4: see b.h:5:6: there\r\n"));
    assert_string_equal(list.at[0].where.path, "odd: dir/a:1.h");
    assert_true(list.at[0].where.line == 3 && span_is(list.at[0].message, "see b.h:5:6: there"));
}

TEST(the_caret_stands_under_its_character)
{
    /* A tab, two wide characters, a control byte and a Latin-1 letter. */
    assert_string_equal(rendered("mesa", span_of("\t/*漢字\033\xE9*/ bad;\r\n"),
                                 span_of("input.cl:1:15: error: \033[2J")),
                        "k.cl:1:15: error: \\x1B[2J\n"
                        "    1 |         /*漢字\\x1B\\xE9*/ bad;\n"
                        "      |                          ^~~\n");
    const char *text = rendered("mesa", span_of(tool_printf("%100000s;%100000s", "bad", "")),
                                span_of("input.cl:1:99998: error: x"));
    assert_in_range(strlen(text), 200, 400);
    assert_holds(text, tool_printf("| ...%100sbad;", ""));
    assert_holds(text, tool_printf("| %103s^~~\n", ""));
}

TEST(any_bytes_make_valid_text)
{
    // NOLINTBEGIN(misc-misleading-bidirectional): it is what must be escaped
    static const char bytes[] =
        "a\0\x7F\xC2\x9B\xC0\x80\xED\xA0\x80\xE2\x80\xAE\xF0\x9F\x98\x80\xE2";
    // NOLINTEND(misc-misleading-bidirectional)
    const struct span text = {bytes, sizeof bytes - 1};
    struct buf shown = {0};
    add_escaped(&shown, text, ESCAPE_BLOCK);
    assert_string_equal(
        tool_keep(&shown).data,
        "a\\x00\\x7F\\xC2\\x9B\\xC0\\x80\\xED\\xA0\\x80\\xE2\\x80\\xAE\xF0\x9F\x98\x80\\xE2");

    json_t *value = json_span(text);
    char *json = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    assert_string_equal(
        json,
        "\"a\\u0000\x7F\\u009B\\uFFFD\\uFFFD\\uFFFD\\uFFFD\\uFFFD\\u202E\\uD83D\\uDE00\\uFFFD\"");
    free(json);
    json_decref(value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(every_drivers_errors_read_the_same),
        IN_FOLDER(line_directives_read_the_same),
        IN_FOLDER(a_wrong_line_is_never_quoted),
        IN_FOLDER(messages_without_a_place),
        IN_FOLDER(a_repeated_warning_is_said_once),
        IN_FOLDER(every_line_of_the_gpu_drivers_is_understood),
        IN_FOLDER(a_drivers_folder_for_embedded_headers_is_not_shown),
        IN_FOLDER(what_is_not_understood_is_kept),
        IN_FOLDER(quoted_source_is_not_taken_for_a_diagnostic),
        IN_FOLDER(the_caret_stands_under_its_character),
        IN_FOLDER(any_bytes_make_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
