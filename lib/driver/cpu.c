#include "driver/cpu.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

struct registers {
    unsigned a, b, c, d;
};

static struct registers ask(unsigned leaf, unsigned subleaf)
{
    struct registers answer = {0};
    __cpuid_count(leaf, subleaf, answer.a, answer.b, answer.c, answer.d);
    return answer;
}

void cpu_write_features(struct buf *text)
{
    const struct registers none = {0};
    const struct registers basic = ask(1, 0);
    const struct registers extended = ask(0x80000001, 0);
    const struct registers seven = ask(0, 0).a >= 7 ? ask(7, 0) : none;
    const struct registers seven_one = seven.a >= 1 ? ask(7, 1) : none;
    unsigned enabled = 0; /* the register sets that the kernel saves */
    if (basic.c & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "edx");

    /* The masks keep what a compiler can emit for a kernel: SSE to AVX-512, AMX, FMA, BMI... */
    buf_printf(text, "x86 %08x %08x %08x %08x %08x %08x %08x %08x", basic.c & 0x3ed83203U,
               basic.d & 0x07808101U, seven.b & 0xfc2b0128U, seven.c & 0x00005f42U,
               seven.d & 0x03c0010cU, seven_one.a & 0x00a000b7U, extended.c & 0x00210961U,
               enabled & 0x000e00e7U);
}

#else
#include <sys/auxv.h>

void cpu_write_features(struct buf *text)
{
    buf_printf(text, "hwcap %lx %lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}
#endif
