/* How much clcc takes on. Past a limit, a build is uncached. docs/key.md lists them. */
#ifndef CLCC_BASE_LIMITS_H
#define CLCC_BASE_LIMITS_H

enum {
    MAX_SOURCE_SIZE = 256 * 1024 * 1024, /* a source file, and all headers of one build together */
    MAX_INCLUDE_FILES = 16384,
    MAX_INCLUDE_DEPTH = 512,
    MAX_MACRO_DEPTH = 128,
    MAX_MACRO_STEPS = 1024 * 1024, /* tokens and bytes handled, per build */
    MAX_LEXER_PASSES = 32,         /* how often, on average, a text may have to be read over */
    MAX_LOG_SIZE = 64 * 1024 * 1024,
    MAX_SECTION_SIZE = 1024 * 1024 * 1024,
};

#endif
