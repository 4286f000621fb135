/* Keys without a driver, for the tests of options and the scanner. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include "key/key.h"

/* The key in hex or, for a build that cannot be cached, "REASON: text". */
const char *key_of(const char *source, const char *option_text);

#define assert_cached(key) assert_null(strchr(key, ':'))

#endif
