#include "keys.h"
#include "support.h"

TEST(spellings_of_the_same_options_are_one_key)
{
    static const char *const pairs[][2] = {
        {NULL, ""},
        {"", "   "},
        {"-DX", "-D X"},
        {"-DX=1 -w", "  -D X=1   -w "},
        {"-UX", "-U X"},
        {"-w", "-I a -w -Ib"},
        {"", "-I x-g -Ix-I -I /home/é"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_cached(key_of("", pairs[i][0]));
        assert_string_equal(key_of("", pairs[i][0]), key_of("", pairs[i][1]));
    }
}

TEST(different_options_are_different_keys)
{
    static const char *const all[] = {
        "",
        "-DX",
        "-DX=1",
        "-DX -DY",
        "-DY -DX",
        "-DX-DY",
        "-DX -UX",
        "-UX -DX",
        "-DX -DX",
        "-DX\t-DY",
        "-DX=\"a\"",
        "-DX='a'",
        "-DX=a",
        "-DX=\\\"a\\\"",
        "-DX=\"a b\"",
        "-DX=\"a  b\"",
        "-w",
        "-Werror",
        "-g",
        "-cl-std=CL1.2",
        "-cl-nv-maxrregcount 32",
        "-cl-nv-maxrregcount 64",
        "-I \"a b\"",
        "-I x-cl-opt-disable",
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_cached(key_of("", all[i]));
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(key_of("", all[i]), key_of("", all[j]));
    }
}

TEST(what_might_read_a_file_is_not_cached)
{
    static const char *const all[] = {
        "@more",
        "-isystem a",
        "-imacros m.h",
        "-include-pch p",
        "-Wp,-include,x",
        "-Xclang x",
        "-s file.cl",
        "other.cl",
        "-fprofile-use=p",
        "--embed-dir=e",
        "-I-",
        "-I=a",
        "-I",
        "-D",
        "-D @more",
        "-DX=\"a -Iother\"",
        "-DX=\"open",
        "-cl-nv-arch @more",
        "-save-temps",
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        assert_holds(key_of("", all[i]), "unknown-option");
}

TEST(any_folder_reads_back)
{
    static const char *const folders[] = {"a",      "my inc", "a\"b",           "a\\", "a\\ b",
                                          "o'neil", "'a'",    "tab\tand\nline", "é"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct buf text = {0};
        struct options options = {0};
        if (PATHS_HAVE_DRIVES && strchr(folders[i], '\\'))
            continue; /* no name holds a backslash there */
        options_write_folder(&text, folders[i]);
        buf_add_text(&text, " -w");
        options_parse(&options, &scratch, text.data, false);
        assert_null(options.unknown);
        assert_int_equal(options.items.count, 2);
        assert_string_equal(options.items.at[0].value, folders[i]);
        buf_free(&text);
    }
}

TEST(an_apostrophe_in_a_folder_quotes_nothing)
{
    struct options options = {0};
    options_parse(&options, &scratch, "-I /o'neil -I /d'arcy -I 'my inc'", false);
    assert_int_equal(options.items.count, 3);
    assert_string_equal(options.items.at[0].value, "/o'neil");
    assert_string_equal(options.items.at[2].value, "my inc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(spellings_of_the_same_options_are_one_key),
        IN_FOLDER(different_options_are_different_keys),
        IN_FOLDER(what_might_read_a_file_is_not_cached),
        IN_FOLDER(any_folder_reads_back),
        IN_FOLDER(an_apostrophe_in_a_folder_quotes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
