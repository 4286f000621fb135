/* The archives and caches of versions of PoCL that are not at hand, built as its source has them.
 */
#include "backend/pocl/pocl.h"
#include "base/record.h"
#include "os/folder.h"
#include "support.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/own_cache.h"

static void add_sized(struct buf *out, struct span bytes, size_t width)
{
    buf_add_number(out, bytes.size, width);
    buf_add(out, bytes);
}

/* Version 12, with one kernel, k, which requires a sub-group size. The paths end in NULL. */
static struct span archive(const char *root_file, const char *const *paths)
{
    struct buf root = {0};
    add_sized(&root, span_of(root_file), 4);
    add_sized(&root, span_of("bitcode"), 4);
    struct buf files = {0};
    for (; *paths; paths++) {
        add_sized(&files, span_of(*paths), 4);
        add_sized(&files, span_of("\177ELF"), 4);
    }
    struct buf fields = {0};
    buf_add_number(&fields, 0, 4); /* the size of the arguments' descriptions */
    add_sized(&fields, span_of("k"), 4);
    buf_add_number(&fields, 0, 8); /* the numbers of arguments and of local variables */
    for (int i = 0; i < 3; i++)
        buf_add_number(&fields, 0, 8);  /* the required work-group size */
    buf_add_number(&fields, 0, 8);      /* no attributes, and no argument info */
    buf_add_number(&fields, 1 << 3, 4); /* the flag for the next field */
    buf_add_number(&fields, 16, 4);

    struct buf out = {0};
    buf_add(&out, (struct span){"poclbin", 8});
    buf_add_number(&out, 1, 8);
    buf_add_number(&out, 12, 4);
    buf_add_number(&out, 1, 4);
    buf_add_number(&out, 0, 8);
    buf_add_number(&out, 1, 4);
    buf_add(&out, (struct span){"AB/CDEFGHIJKLMNOPABCDEFGHIJKLMNOPABCDEFG", 41});
    buf_add_number(&out, 0, 8); /* the size of the program's variables */
    add_sized(&out, buf_span(&root), 8);
    buf_add_number(&out, 16 + fields.size + files.size, 8);
    buf_add_number(&out, files.size, 8);
    buf_add(&out, buf_span(&fields));
    buf_add(&out, buf_span(&files));
    const struct span kept = {arena_copy(&scratch, buf_span(&out)), out.size};
    buf_free(&root);
    buf_free(&files);
    buf_free(&fields);
    buf_free(&out);
    return kept;
}

#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(X1_an_archive_of_version_12_is_edited_and_checked)
{
    const struct span binary = archive("/program.bc", PATHS("/k/0-0-0/k.so", "/k/0-0-0/k.so.o"));
    struct buf edited = {0};
    struct buf kernel = {0};
    assert_false(pocl_archive_lacks_program(binary));
    assert_true(pocl_archive_lacks_program(archive("/other", PATHS("/k/0-0-0/k.so"))));
    assert_true(pocl_archive_edit(
        binary, &(struct archive_edit){"k", "/0-0-0/", "/k/8-1-1/k.so.o", span_of("\177ELF")},
        &edited));
    assert_true(span_equal(buf_span(&edited), archive("/program.bc", PATHS("/k/8-1-1/k.so.o"))));
    record_add_text(&kernel, "name", "k");
    pocl_describe_variants(&kernel, buf_span(&edited));
    assert_string_equal(record_text(buf_span(&kernel), "variants"), "8-1-1");
    buf_free(&edited);
    buf_free(&kernel);
}

TEST(X1_a_variant_that_was_never_linked_is_found)
{
    const char *folder =
        pocl_cache_folder(&scratch, "top", archive("/program.bc", PATHS("/k/0-0-0/k.so")));
    struct buf kernel = {0};
    struct buf variants = {0};
    assert_non_null(folder);
    assert_true(folder_create(arena_printf(&scratch, "%s/k/8-1-1", folder), 0700, NULL));
    assert_true(folder_create(arena_printf(&scratch, "%s/k/4-1-1", folder), 0700, NULL));
    write_text(arena_printf(&scratch, "%s/k/8-1-1/k.so.o", folder), "\177ELF");
    record_add_text(&kernel, "name", "k");
    pocl_cache_extras(folder, buf_span(&kernel), &variants);
    assert_string_equal(buf_text(&variants), "8-1-1");
    buf_free(&kernel);
    buf_free(&variants);
}

TEST(A9_two_entries_add_up)
{
    struct buf kernel = {0};
    struct buf kernels = {0};
    record_add_text(&kernel, "name", "k");
    record_add_buf(&kernels, "kernel", &kernel);
    struct entry_content entry = {
        .section = {[SECTION_META] = span_of(""),
                    [SECTION_KERNELS] = buf_span(&kernels),
                    [SECTION_BINARY] = archive("/program.bc", PATHS("/k/8-1-1/k.so"))}};
    const struct entry_content other = {
        .section = {[SECTION_BINARY] = archive(
                        "/program.bc", PATHS("/k/0-0-0/k.so", "/k/4-1-1/k.so", "/k/8-1-1/k.so"))}};
    assert_true(merge_variants(&entry, &other));
    assert_true(span_equal(entry.section[SECTION_BINARY],
                           archive("/program.bc", PATHS("/k/8-1-1/k.so", "/k/4-1-1/k.so"))));
    assert_string_equal(
        record_text(record_get(entry.section[SECTION_KERNELS], "kernel"), "variants"),
        "8-1-1 4-1-1");
    assert_false(merge_variants(&entry, &other));
    buf_free(&kernel);
    buf_free(&kernels);
}

/* The second example needs a block for its padding alone. */
TEST(X2_the_hash_in_long_names_is_SHA1)
{
    assert_memory_equal(sha1_of(span_of("abc")).bytes, "\xa9\x99\x3e\x36\x47\x06\x81\x6a", 8);
    assert_memory_equal(
        sha1_of(span_of("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")).bytes,
        "\x84\x98\x3e\x44\x1c\x3b\xd2\x6e", 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(X1_an_archive_of_version_12_is_edited_and_checked),
                                       IN_FOLDER(X1_a_variant_that_was_never_linked_is_found),
                                       IN_FOLDER(A9_two_entries_add_up),
                                       IN_FOLDER(X2_the_hash_in_long_names_is_SHA1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
