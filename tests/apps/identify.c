/* Prints the libraries in the target of a pretend driver, whose compiler is libcompiler.so.1. With
 * "loaded", the driver loads it first, so that the dynamic linker itself has chosen the files.
 * usage: identify DRIVER.so [loaded]
 *        identify --digest FILE
 *
 * With IDENTIFY_NO_ICD set, the platform starts with the number 1, and not with a table. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/record.h"
#include "target/identity.h"

int main(int argc, char **argv)
{
    struct digest content;
    if (argc == 3 && strcmp(argv[1], "--digest") == 0)
        return !file_digest(argv[2], &(struct digest_memory){0}, &content, NULL) ||
               puts(digest_hex(content).text) < 0;

    void *driver = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*load)(void) = driver ? (int (*)(void))dlsym(driver, "load") : NULL;
    /* The linker ignores this, and so must the search. */
    setenv("LD_LIBRARY_PATH", "late", 1);
    if (!load || (argc > 2 && !load()))
        return EXIT_FAILURE;

    const cl_icd_dispatch table = {.clCreateContext = dlsym(driver, "load")};
    const cl_icd_dispatch *platform = &table;
    if (getenv("IDENTIFY_NO_ICD"))
        memcpy((void *)&platform, &(uintptr_t){1}, sizeof(uintptr_t));
    const struct vendor vendor = {.identity.compilers =
                                      NAME_LIST("libcompiler.so.0 libcompiler.so.1")};
    struct buf fields = {0};
    struct error error;
    if (!identity_write(&fields, (cl_platform_id)&platform, &vendor, &(struct digest_memory){0},
                        &error))
        puts(error.text);
    struct cursor cursor = {.rest = buf_span(&fields)};
    for (struct span library; record_next_named(&cursor, "library", &library);)
        puts(library.data);
    buf_free(&fields);
    return EXIT_SUCCESS;
}
