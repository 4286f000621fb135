/* The searches of base/span.h agree with the C library's, on every short text. */
#include <strings.h>

#include "support.h"

enum {
    TEXTS = 4 * 4 * 4 * 4 * 4
};

/* The digits of the number in base 4 choose the characters. */
static void text_for(unsigned number, char text[8])
{
    for (; number; number /= 4)
        *text++ = "aAb["[number % 4];
    *text = '\0';
}

static bool holds_any_case(const char *text, const char *part)
{
    return strncasecmp(text, part, strlen(part)) == 0 || (*text && holds_any_case(text + 1, part));
}

TEST(searches_agree_with_the_c_library)
{
    char text[8];
    char part[8];
    for (unsigned i = 0; i < TEXTS; i++) {
        text_for(i, text);
        const struct span span = span_of(text);
        assert_ptr_equal(span_find_last(span, 'b'), strrchr(text, 'b'));
        assert_ptr_equal(span_end(span_until(text, 'b')), text + strcspn(text, "b"));
        for (unsigned j = 0; j < TEXTS / 4; j++) {
            text_for(j, part);
            assert_ptr_equal(span_find(span, part), span.size ? strstr(text, part) : NULL);
            assert_int_equal(span_is_any_case(span, part), strcasecmp(text, part) == 0);
            assert_int_equal(span_holds_any_case(span, part), holds_any_case(text, part));
        }
    }
    assert_null(span_find((struct span){"abc", 2}, "bc"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(searches_agree_with_the_c_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
