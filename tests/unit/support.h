/* What the unit tests share: cmocka, and a scratch folder that is the working directory. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "os/file.h"

/* After base/error.h, whose fail() it would turn into its own. */
#include <cmocka.h>

/* Emptied after each test. */
extern struct arena scratch;

/* A test that runs in an empty folder of its own. */
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

/* Creates the folders on the way. */
void write_bytes(const char *path, struct span bytes);
void write_text(const char *path, const char *text);

void make_hard_link(const char *target, const char *name);

/* Where there can be none, it skips the rest of the test. */
void make_symbolic_link(const char *target, const char *name);

#define assert_holds(text, part)                                                                   \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("no '%s' in '%s'", part, text);                                               \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
