/* Prints the key of FILE under OPTIONS, for no target, or "uncached". It needs no driver.
 * usage: key_of FILE OPTIONS */
#include <stdio.h>
#include <stdlib.h>

#include "key/key.h"
#include "key/recipe.h"

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct buf source = {0};
    struct buf fields = {0};
    struct options options = {.dialect.knows_macros = true};
    struct scan scan = {0};
    struct cause cause;
    if (argc != 3 || !source_read(argv[1], false, &source, NULL))
        return EXIT_FAILURE;
    options_parse(&options, &arena, argv[2], false);
    const bool cached =
        scan_run(&scan, &(struct scan_input){.source = buf_span(&source), .options = &options},
                 &cause) &&
        !options.unknown;
    key_write_recipe(&fields, "build", &scan, "");
    puts(cached ? digest_hex(digest_of(buf_span(&fields))).text : "uncached");
    scan_free(&scan);
    buf_free(&fields);
    buf_free(&source);
    arena_free(&arena);
    return EXIT_SUCCESS;
}
