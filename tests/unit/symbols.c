/* NVIDIA's objects are LLVM bitcode, and so is what clang makes here. */
#include <stdlib.h>

#include "os/file.h"
#include "support.h"
#include "vendor/registry.h"

TEST(what_an_object_needs_and_defines)
{
    struct buf object = {0};
    struct buf needed = {0};
    struct buf defined = {0};
    write_text("a.c", "int nowhere(void), get_global_id(void), barrier(void);\n"
                      "static int own(void) { return barrier(); }\n"
                      "int k(void) { return nowhere() + get_global_id() + own(); }\n");
    if (system("clang -c -emit-llvm a.c") != 0) { // NOLINT(cert-env33-c): the test's own command
        print_message("clang cannot be started\n");
        skip();
    }
    assert_true(file_read("a.bc", SIZE_MAX / 8, &object, NULL));
    vendor_named("nvidia")->binary.list_symbols(buf_span(&object), &needed, &defined);
    for (size_t size = 0; size < object.size; size++)
        vendor_named("nvidia")->binary.list_symbols((struct span){object.data, size}, &needed,
                                                    &defined);
    assert_string_equal(buf_text(&needed), "nowhere");
    assert_string_equal(buf_text(&defined), "k");
    buf_free(&object);
    buf_free(&needed);
    buf_free(&defined);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(what_an_object_needs_and_defines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
