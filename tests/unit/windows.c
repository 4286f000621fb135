/* What differs on Windows. Under Wine, this program needs an OpenCL.dll that is not Wine's own. */
#include <CL/cl_icd.h>

#include "base/path.h"
#include "base/record.h"
#include "keys.h"
#include "os/folder.h"
#include "os/lock.h"
#include "os/self.h"
#include "os/tool/files.h"
#include "os/windows/wide.h"
#include "pack/offers.h"
#include "support.h"
#include "target/identity.h"

TEST(paths_have_drives_and_either_slash)
{
    static const char *const cases[][4] = {
        /* the path, tidy, its folder, its leaf */
        {"C:\\a\\.\\b.cl", "C:/a/b.cl", "C:\\a\\.", "b.cl"},
        {"c:/b.cl", "c:/b.cl", "c:/", "b.cl"},
        {"C:b.cl", "C:b.cl", "C:", "b.cl"},
        {"\\\\server\\share\\b.cl", "//server/share/b.cl", "\\\\server\\share\\", "b.cl"},
        {"a\\\\b/c.cl", "a/b/c.cl", "a\\\\b", "c.cl"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(path_tidy(&scratch, cases[i][0]), cases[i][1]);
        assert_string_equal(path_folder(&scratch, cases[i][0]), cases[i][2]);
        assert_string_equal(path_leaf(cases[i][0]), cases[i][3]);
    }
    assert_string_equal(path_join(&scratch, "C:\\a", span_of("D:\\b")), "D:\\b");
    assert_true(wcscmp(wide_path("//server/share/a"), L"\\\\?\\UNC\\server\\share\\a") == 0);
}

TEST(includes_are_found_in_any_case_and_with_backslashes)
{
    assert_false(drivers_are_for_linux());
    const char *here = path_current(&scratch);
    const char *const cases[][2] = {
        {"#include \"SUB\\V.h\"", "-I INC"},
        {"#include <v.h>", "-I inc\\sub\\"},
        {"#include <v.h>", arena_printf(&scratch, "-I \"%s\\inc\\sub\"", here)},
        {arena_printf(&scratch, "#include \"%s\\inc\\sub\\v.h\"", here), ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("inc/sub/v.h", "one");
        const char *before = key_of(cases[i][0], cases[i][1]);
        assert_null(strchr(before, ':'));
        write_text("inc/sub/v.h", "two");
        assert_string_not_equal(key_of(cases[i][0], cases[i][1]), before);
    }
}

TEST(a_folder_that_is_not_ascii_gets_a_name_that_is)
{
    const char *alias = NULL;
    write_text("Größe 東京/v.h", "1");
    assert_true(folder_needs_alias("Größe 東京"));
    const int fd = folder_open_alias("Größe 東京", 0, &scratch, &alias);
    assert_false(folder_needs_alias(alias));
    assert_true(file_exists(path_join(&scratch, alias, span_of("v.h"))));
    folder_close_alias(fd);
}

TEST(a_file_is_replaced_while_it_is_read)
{
    char old[4] = "";
    struct buf now = {0};
    write_text("entry", "old");
    const int fd = file_open("entry", false);
    write_text("entry", "new");
    assert_int_equal(file_read_at(fd, old, 3, 0), 3);
    assert_true(file_read("entry", 3, &now, NULL));
    assert_string_equal(old, "old");
    assert_string_equal(buf_text(&now), "new");
    file_close(fd);
    buf_free(&now);
}

TEST(a_lock_keeps_others_out_until_it_is_closed)
{
    const int first = lock_open("lock");
    const int second = lock_open("lock");
    assert_int_equal(lock_try(first, 5), LOCK_FREE);
    assert_int_equal(lock_try(second, 5), LOCK_TAKEN);
    assert_int_equal(lock_peek(second, 6), LOCK_FREE);
    file_close(first);
    assert_int_equal(lock_try(second, 5), LOCK_FREE);
    file_close(second);
}

TEST(a_folder_that_another_holds_is_writable)
{
    assert_true(folder_create("held", 0777, NULL));
    HANDLE held = CreateFileW(L"held", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, NULL);
    assert_true(held != INVALID_HANDLE_VALUE);
    assert_true(folder_check_writable("held", NULL));
    CloseHandle(held);
    assert_false(folder_check_writable("absent", NULL));
}

TEST(patterns_are_those_of_the_shell)
{
    assert_true(pattern_matches("*/OCL[0-9]*T[0-9]*.cl", "C:/tmp/OCL12T1.cl"));
    assert_false(pattern_matches("*/OCL[0-9]*T[0-9]*.cl", "C:/tmp/OCL12Tx.cl"));
    assert_true(pattern_matches("a [\"<]*[\">]?", "a <k>."));
    assert_false(pattern_matches("a*b", "abc"));
}

TEST(a_vendors_binary_from_linux_is_not_used)
{
    struct error why;
    assert_false(offer_agrees(&(struct offer){.architecture = "amd:gfx1030"}, NULL,
                              &(struct target){0}, &why));
    assert_holds(why.text, "is for Linux");
}

/* Any DLL can stand for a driver's. This one is zlib, with the suffix after its end. */
static const char *identity_of(const char *suffix)
{
    static const char *const compilers[] = {"compiler.dll", NULL};
    char original[MAX_PATH];
    struct buf bytes = {0};
    struct error error;
    assert_true(GetModuleFileNameA(GetModuleHandleA("zlib1.dll"), original, sizeof original));
    assert_true(file_read(original, SIZE_MAX / 8, &bytes, NULL));
    buf_add_text(&bytes, suffix);
    write_bytes("store/driver.dll", buf_span(&bytes));
    buf_resize(&bytes, 0);

    HMODULE driver = LoadLibraryA("store\\driver.dll");
    cl_icd_dispatch table = {0};
    const cl_icd_dispatch *platform = &table;
    const FARPROC function = GetProcAddress(driver, "zlibVersion");
    memcpy(&table.clCreateContext, &function, sizeof function);
    const bool known = identity_write(&bytes, (cl_platform_id)&platform,
                                      &(struct vendor){.identity.compilers = compilers},
                                      &(struct digest_memory){0}, &error);
    FreeLibrary(driver);
    const char *identity = arena_printf(
        &scratch, "%s", known ? digest_hex(digest_of(buf_span(&bytes))).text : error.text);
    buf_free(&bytes);
    return identity;
}

TEST(a_driver_is_known_by_its_dlls)
{
    assert_holds(identity_of(""), "its compiler was not found");
    write_text("store/compiler.dll", "one");
    const char *first = identity_of("");
    assert_null(strchr(first, ' '));
    assert_string_equal(identity_of(""), first);
    assert_string_not_equal(identity_of("patched"), first);
    write_text("store/compiler.dll", "two");
    assert_string_not_equal(identity_of(""), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(paths_have_drives_and_either_slash),
        IN_FOLDER(includes_are_found_in_any_case_and_with_backslashes),
        IN_FOLDER(a_folder_that_is_not_ascii_gets_a_name_that_is),
        IN_FOLDER(a_file_is_replaced_while_it_is_read),
        IN_FOLDER(a_lock_keeps_others_out_until_it_is_closed),
        IN_FOLDER(a_folder_that_another_holds_is_writable),
        IN_FOLDER(patterns_are_those_of_the_shell),
        IN_FOLDER(a_vendors_binary_from_linux_is_not_used),
        IN_FOLDER(a_driver_is_known_by_its_dlls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
