#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "keys.h"
#include "support.h"

/* Whether an edit of the file changes the key. */
static bool sees(const char *source, const char *options, const char *path)
{
    write_text(path, "one");
    const char *before = key_of(source, options);
    write_text(path, "two");
    const char *after = key_of(source, options);
    if (strchr(before, ':') || strchr(after, ':'))
        fail_msg("'%s' is not cached: %s", source, before);
    return strcmp(before, after) != 0;
}

TEST(every_spelling_of_an_include_is_followed)
{
    static const char *const sources[] = {
        "#include \"v.h\"",
        "#include <v.h>",
        " \t#  include\"v.h\"",
        "\xEF\xBB\xBF#include \"v.h\"",
        "\xC2\xA0#include \"v.h\"",
        "#inc\\\nlude \"v.\\\r\nh\"",
        "#inc\\  \nlude \"v.h\"",
        "x\r#include \"v.h\"",
        "/* a\n */ # /* b\n */ include /* c */ \"v.h\"",
        "%:include \"v.h\"",
        "?\?=include \"v.h\"",
        "#inc?\?/\nlude \"v.h\"",
        "#import \"v.h\"",
        "#include_next <v.h>",
        "#embed \"v.h\"",
        "#if 0\n#include \"v.h\"\n#endif",
        "#if __has_include(\"v.h\")",
        "#if __has_include ( <v.h> )",
        "#define HAVE __has_include(\"v.h\")",
        "#if __has_embed(\"v.h\")",
        "#include \"sub/../v.h\"",
        /* Things that look as if they opened a comment or a string. */
        "char *s = \"/*\";\n#include \"v.h\"",
        "char c = '\"'; char *s = \"/*\";\n#include \"v.h\"",
        "char *s = \"\\\"/*\";\n#include \"v.h\"",
        "// /*\n#include \"v.h\"",
        "/**/\n#include \"v.h\"",
        "/*/ */\n#include \"v.h\"",
        "#error don't\n#include \"v.h\"",
        "#warning see a/*.cl\n#include \"v.h\"",
        "#include <a/*b>\n#include \"v.h\"",
        "#if 0\nit's /*\n#endif\n#include \"v.h\"",
        "R\"(\" /* )\"\n#include \"v.h\"",
        "// ?\?/\n#include \"v.h\"",
        "/* *\\\n/\n#include \"v.h\"",
        "L'\"' \"/*\"\n#include \"v.h\"",
    };
    write_text("sub/other.h", "");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (!sees(sources[i], "", "v.h"))
            fail_msg("not followed: %s", sources[i]);
}

TEST(a_directive_is_found_at_any_offset)
{
    for (int before = 0; before < 40; before++) {
        for (int after = 0; after < 20; after += 19) {
            assert_true(
                sees(arena_printf(&scratch, "%*s%%:include <v.h>%*s", before, "", after, ""), "",
                     "v.h"));
            assert_holds(
                key_of(arena_printf(&scratch, "%*s__TIME__%*s", before, "", after, ""), ""),
                "time-macro");
        }
    }
}

TEST(comments_and_strings_are_not_code)
{
    static const char *const sources[] = {
        "// #include \"v.h\"",
        "/*\n#include \"v.h\"\n#include UNKNOWN __TIME__\n*/",
        "// a \\\n#include \"v.h\"",
        "char *s = \"#include <v.h> __DATE__\";",
        "#define S(include) #include",
        "int my__TIME__, __TIME__s;",
        "#ifdef __has_include\n#else\n#define __has_include(x) 0\n#endif",
        "#include <stdexcept>",
        "#includes \"v.h\"",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sees(sources[i], "", "v.h"))
            fail_msg("followed: %s", sources[i]);
}

TEST(computed_includes_are_expanded_over_every_definition)
{
#define STRINGIFY "#define S(x) #x\n#define XS(x) S(x)\n"
    static const char *const cases[][3] = {
        {"#define N \"v.h\"\n#include N", "", "v.h"},
        {"#define N <v.h>\n#include N // why", "", "v.h"},
        {"#if A\n#define N \"a.h\"\n#else\n#define N \"b.h\"\n#endif\n#include N", "", "a.h"},
        {"#if A\n#define N \"a.h\"\n#else\n#define N \"b.h\"\n#endif\n#include N", "", "b.h"},
        {"#include N", "-DN=\"v.h\"", "v.h"},
        {"#include N", "-DN=\\\"v.h\\\"", "v.h"},
        {"#include N", "-D N='\"v.h\"'", "v.h"},
        {STRINGIFY "#include XS(D/v.h)", "-DD=/nowhere -DD=d-1.2/é", "d-1.2/é/v.h"},
        {STRINGIFY "#include XS(v.h)\n#define v other", "", "v.h"},
        {STRINGIFY "#define v v\n#define h h.v\n#include XS(v.h)", "", "v.h.v"},
        {STRINGIFY "#define C(a, b) a ## b\n#define XC(a, b) C(a, b)\n#include XS(XC(k_, W).h)",
         "-DW=32", "k_32.h"},
        {STRINGIFY "#define C(a, b, c) a ## b ## c\n#include XS(C(, e, ).h)", "", "e.h"},
        {STRINGIFY "#define LAST(a, ...) #__VA_ARGS__\n#include LAST((1, 2), x,y.h)", "", "x,y.h"},
        {STRINGIFY "#define CALL XS\n#include CALL(late.h)", "", "late.h"},
        {"#define N \"v.h\"\n#if __has_include(N) && defined(__X__)", "", "v.h"},
        /* As hashcat writes them. */
        {"#define COMPARE_M M2S(INCLUDE_PATH/inc_comp.cl)\n#include COMPARE_M",
         "-D INCLUDE_PATH=some/dir -D XM2S(x)=#x -D M2S(x)=XM2S(x)", "some/dir/inc_comp.cl"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!sees(cases[i][0], cases[i][1], cases[i][2]))
            fail_msg("%s not followed from: %s", cases[i][2], cases[i][0]);

    /* The definition is in a file that is itself found by a computed include. */
    write_text("first.h", "#define SECOND \"second.h\"");
    assert_true(sees("#define FIRST \"first.h\"\n#include FIRST\n#include SECOND", "", "second.h"));
    assert_cached(key_of("#define N \"absent.h\"\n#include N", ""));
}

TEST(what_cannot_be_followed_is_not_cached)
{
    write_text("v__OPENCL_VERSION__.h", "");
    write_text("time.h", "__TIMESTAMP__");
    static const char *const cases[][3] = {
        {"\\\n\n#include UNKNOWN", "",
         "computed-include: the include of UNKNOWN in line 3 of the source"},
        {STRINGIFY "#include XS(UNKNOWN/v.h)", "", "cannot be resolved"},
        {STRINGIFY "#define C(a, b) a ## b\n#define XC(a, b) C(a, b)\n#include XS(XC(v, "
                   "__OPENCL_VERSION__).h)",
         "", "depends on __OPENCL_VERSION__"},
        {"#define HAS(x) __has_include(x)", "", "computed-include"},
        {"#define HAS /*\n*/ __has_include", "", "computed-include"},
        {"__asm__(\".incbin \\\"data\\\"\");", "", "an assembler directive"},
        {"#include \"/dev/zero\"", "", "unreadable-include: /dev/zero is not a regular file"},
        {"#include \"time.h\"", "", "time-macro: time.h uses __TIMESTAMP__"},
        {"__DA\\\nTE__", "", "time-macro"},
        {"", "-DWHEN=__TIME__", "time-macro"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_holds(key_of(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(limits_end_a_scan)
{
    struct buf source = {0};
    for (int i = 0; i < 40; i++)
        buf_printf(&source, "#define M%d M%d M%d\n", i, i + 1, i + 1);
    buf_add_text(&source, "#include M0");
    assert_holds(key_of(source.data, ""), "limit: ");

    buf_set(&source, span_of("#define F(x) x\n#include "));
    for (int i = 0; i < 400; i++)
        buf_add_text(&source, i < 200 ? "F(" : ")");
    assert_holds(key_of(source.data, ""), "nests macro calls");
    buf_free(&source);

    for (int i = 0; i <= MAX_INCLUDE_DEPTH; i++)
        write_text(arena_printf(&scratch, "%d.h", i),
                   arena_printf(&scratch, "#include \"%d.h\"", i + 1));
    assert_cached(key_of("#include \"1.h\"", ""));
    assert_holds(key_of("#include \"0.h\"", ""), "limit: includes nest");

    write_text("huge.h", "");
    assert_int_equal(truncate("huge.h", (off_t)MAX_SOURCE_SIZE + 1), 0);
    assert_holds(key_of("#include \"huge.h\"", ""), "limit: with huge.h");
}

TEST(only_contents_count_while_all_drivers_agree)
{
    const char *source = "#include \"v.h\"";
    write_text("a/v.h", "#include \"w.h\"");
    write_text("a/w.h", "1");
    write_text("copy/v.h", "#include \"w.h\"");
    write_text("copy/w.h", "1");
    const char *key = key_of(source, "-I a");
    assert_cached(key);
    assert_string_equal(key_of(source, "-I copy"), key);
    assert_string_equal(key_of(source, "-I none -I a -I copy -I a/"), key);
    assert_int_equal(chdir("a"), 0);
    assert_string_equal(key_of(source, ""), key);
    assert_string_equal(key_of(source, "-I . -I ../copy"), key);
}

TEST(places_count_where_drivers_could_differ)
{
    write_text("a/v.h", "1");
    write_text("b/v.h", "2");
    const char *by_folders = key_of("#include <v.h>", "-I a -I b");
    const char *only_folder = key_of("#include <v.h>", "-I a");
    assert_string_not_equal(key_of("#include <v.h>", "-I b -I a"), by_folders);
    assert_int_equal(chdir("a"), 0);
    /* Some drivers look in the working directory first, some last, and some never. */
    assert_string_not_equal(key_of("#include <v.h>", "-I ../b"), by_folders);
    assert_string_not_equal(key_of("#include <v.h>", ""), only_folder);
}

TEST(a_linked_file_has_the_neighbours_of_each_link)
{
    write_text("a/v.h", "#include \"w.h\"");
    write_text("b/w.h", "");
    make_symbolic_link("../a/v.h", "b/v.h");
    assert_true(sees("#include \"a/v.h\"\n#include \"b/v.h\"", "", "b/w.h"));
    assert_true(sees("#include \"a/v.h\"\n#include \"b/v.h\"", "", "a/w.h"));
}

TEST(a_link_and_a_copy_differ_where_files_are_included_once)
{
    static const char *const cases[][2] = {
        {"#pragma once\nx", "#include \"a.h\"\n#include \"b.h\""},
        {"_Pragma(\"once\")\nx", "#include \"a.h\"\n#include \"b.h\""},
        {"x", "#import \"a.h\"\n#import \"b.h\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("a.h", cases[i][0]);
        write_text("b.h", cases[i][0]);
        const char *copies = key_of(cases[i][1], "");
        assert_true(file_remove("b.h"));
        make_hard_link("a.h", "b.h");
        assert_string_not_equal(key_of(cases[i][1], ""), copies);
    }
}

TEST(include_next_makes_positions_count)
{
    write_text("b/v.h", "#include_next <w.h>");
    write_text("a/w.h", "1");
    assert_string_not_equal(key_of("#include <v.h>", "-I a -I b"),
                            key_of("#include <v.h>", "-I b -I a"));
}

TEST(cycles_end_and_are_hashed_whole)
{
    write_text("d/a.h", "#include \"../d/a.h\"\n#include \"b.h\"");
    write_text("d/b.h", "#include \"./a.h\"\n#include \"c.h\"");
    assert_true(sees("#include <b.h>", "-I d", "d/c.h"));
    const char *key = key_of("#include <b.h>", "-I d");
    make_symbolic_link("d", "e");
    assert_string_equal(key_of("#include <b.h>", "-I e"), key);
}

/* A change to these digits orphans every cache in use. */
TEST(released_keys_stay_the_same)
{
    write_text("inc/v.h", "#pragma once\n#include \"w.h\"\n");
    write_text("inc/w.h", "#include \"v.h\"\n");
    write_text("w.h", "other\n");
    assert_string_equal(key_of("kernel void k(void) {}\n", "-D N=1 -cl-mad-enable"),
                        "c4e277c0255a5993f86e0ba694c8df34");
    assert_string_equal(key_of("#include <v.h>\n", "-I inc"), "23ffd378df0aa100da25d52f6b427299");
    assert_string_equal(key_of("#include <v.h>\n", "-I inc -g"),
                        "329a399f842f4232c89923231c5af9bf");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(every_spelling_of_an_include_is_followed),
        IN_FOLDER(a_directive_is_found_at_any_offset),
        IN_FOLDER(comments_and_strings_are_not_code),
        IN_FOLDER(computed_includes_are_expanded_over_every_definition),
        IN_FOLDER(what_cannot_be_followed_is_not_cached),
        IN_FOLDER(limits_end_a_scan),
        IN_FOLDER(only_contents_count_while_all_drivers_agree),
        IN_FOLDER(places_count_where_drivers_could_differ),
        IN_FOLDER(a_linked_file_has_the_neighbours_of_each_link),
        IN_FOLDER(a_link_and_a_copy_differ_where_files_are_included_once),
        IN_FOLDER(include_next_makes_positions_count),
        IN_FOLDER(cycles_end_and_are_hashed_whole),
        IN_FOLDER(released_keys_stay_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
