/* The instruction sets of the processor that this process runs on. */
#ifndef CLCC_OS_CPU_H
#define CLCC_OS_CPU_H

#include "base/buf.h"

/* Appends the instruction sets as text. It leaves out the bits that can differ between cores,
 * microcode versions or hypervisors. */
void cpu_write_features(struct buf *text);

/* Appends the processor's family and model, how many processors the machine has, and how many of
 * those the process's affinity allows. */
void cpu_write_model(struct buf *text);

/* The folders under glibc-hwcaps whose libraries this processor can run, the best first. The list
 * ends in NULL. */
const char *const *cpu_library_folders(void);

/* The family and the model, where the processor tells them; else 0. */
unsigned cpu_model(void);

/* How many processors the process may use, by its affinity and its cgroup's quota. */
size_t cpu_usable_count(void);

/* Steps in the vector instructions of x86-64. Each includes those before it. */
enum cpu_level {
    CPU_OTHER,
    CPU_SSE42,
    CPU_AVX,
    CPU_AVX2,
    CPU_AVX512,
    CPU_AVX512_VBMI2,
    CPU_AMX,
    CPU_AMX_FP16,
};

enum cpu_level cpu_level(void);

#endif
