/* One libFuzzer program for every parser; FUZZ_TARGET chooses. tests/fuzz/run.sh builds and runs
 * it.
 *
 * Checksums would stop nearly every mutation at the door, so here they are all zero. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdlib.h>

#include "cli/tool.h"

/* A property that must hold for every input. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* What the files of the entry and job targets are stored under. */
#define FUZZ_KEY ((struct digest){{1}})

extern bool fuzz_real_checksums;

/* Writes the first inputs of the binary formats into FOLDER/TARGET, and ends the process. */
_Noreturn void fuzz_write_seeds(const char *folder);

/* Each input is followed by a NUL. The tool's arena is freed after each. */
void fuzz_entry(struct span input);
void fuzz_pack(struct span input);
void fuzz_job(struct span input);
void fuzz_remote(struct span input);
void fuzz_binary(struct span input);
void fuzz_module(struct span input);
void fuzz_options(struct span input);
void fuzz_scanner(struct span input);
void fuzz_log(struct span input);
void fuzz_settings(struct span input);

#endif
