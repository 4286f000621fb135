#include "store/settings.h"
#include "os/folder.h"
#include "os/self.h"
#include "support.h"

static struct settings load(struct span file)
{
    struct settings settings;
    write_bytes("clcc.conf", file);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        variable_unset(setting_variable(setting));
    variable_set("CLCC_CONFIG", "clcc.conf");
    settings_reset(&settings);
    settings_load(&settings, &scratch);
    return settings;
}

TEST(sizes)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {
        {"0", 0},
        {"512", 512},
        {"512 B", 512},
        {"1k", 1024},
        {"500mb", UINT64_C(500) << 20},
        {"5G", UINT64_C(5) << 30},
        {"5 GiB", UINT64_C(5) << 30},
        {"5Gi", UINT64_C(5) << 30},
        {"1.5G", UINT64_C(3) << 29},
        {"2T", UINT64_C(2) << 40},
    };
    static const char *const bad[] = {
        "", "G", "-1", "5X", "5GG", "1,5G", "1.5", "5 G B", "99999999999T", "99999999999999999999"};
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_size(span_of(good[i].text), &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_size(span_of(bad[i]), &bytes));
}

#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

TEST(files_as_people_save_them)
{
    static const struct span files[] = {
        BYTES("dir=/a b\ncompress=1\n"),
        BYTES("\xEF\xBB\xBF"
              "dir = /a b\r\n\r\ncompress = 1"),
        BYTES("dir = /a b\rcompress = 1\r"),
        BYTES("dir\xC2\xA0=\xC2\xA0/a b\ncompress = 1"),
        BYTES("# caf\xE9\n  DIR\t=\t\"/a b\"  # why\n; note\nCLCC_COMPRESS = Yes # so\n"),
        BYTES("\xFF\xFE"
              "d\0i\0r\0=\0/\0a\0 \0b\0\n\0c\0o\0m\0p\0r\0e\0s\0s\0=\0o\0n\0"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct settings settings = load(files[i]);
        assert_int_equal(settings.problems.count, 0);
        assert_string_equal(settings.value[SETTING_DIR].text,
                            PATHS_HAVE_DRIVES ? path_absolute(&scratch, "/a b") : "/a b");
        assert_true(settings_on(&settings, SETTING_COMPRESS));
    }
}

TEST(a_bad_line_is_named_and_changes_nothing)
{
    const struct settings settings =
        load(span_of("max_size = 1M\nmax_size = big\nwhat\ndisable = maybe\n"));
    assert_int_equal(settings.value[SETTING_MAX_SIZE].number, 1 << 20);
    assert_false(settings_on(&settings, SETTING_DISABLE));
    assert_int_equal(settings.problems.count, 3);
    assert_holds(settings.problems.at[0], "clcc.conf:2: max_size");
    assert_holds(settings.problems.at[1], "clcc.conf:3: expected NAME = VALUE");
    assert_holds(settings.problems.at[2], "clcc.conf:4: disable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(sizes), IN_FOLDER(files_as_people_save_them),
                                       IN_FOLDER(a_bad_line_is_named_and_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
