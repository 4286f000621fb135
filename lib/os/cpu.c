#include "os/cpu.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

struct registers {
    unsigned a, b, c, d;
};

static struct registers ask_cpuid(unsigned leaf, unsigned subleaf)
{
    struct registers answer = {0};
    __cpuid_count(leaf, subleaf, answer.a, answer.b, answer.c, answer.d);
    return answer;
}

/* The register sets that the kernel saves. */
static unsigned enabled_registers(unsigned basic_features)
{
    unsigned enabled = 0;
    if (basic_features & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
    return enabled;
}

void cpu_write_features(struct buf *text)
{
    const struct registers none = {0};
    const struct registers basic = ask_cpuid(1, 0);
    const struct registers extended = ask_cpuid(0x80000001, 0);
    const struct registers seven = ask_cpuid(0, 0).a >= 7 ? ask_cpuid(7, 0) : none;
    const struct registers seven_one = seven.a >= 1 ? ask_cpuid(7, 1) : none;
    const unsigned enabled = enabled_registers(basic.c);

    /* The masks keep only the features that a compiler can use in a kernel: SSE to AVX-512, AMX,
     * FMA, BMI and the like. */
    buf_printf(text, "x86 %08x %08x %08x %08x %08x %08x %08x %08x", basic.c & 0x3ed83203U,
               basic.d & 0x07808101U, seven.b & 0xfc2b0128U, seven.c & 0x00005f42U,
               seven.d & 0x03c0010cU, seven_one.a & 0x00a000b7U, extended.c & 0x00210961U,
               enabled & 0x000e00e7U);
}

unsigned cpu_model(void)
{
    return ask_cpuid(1, 0).a & 0x0fff0ff0U;
}

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

const char *const *cpu_library_folders(void)
{
    static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", NULL};
    const unsigned basic = ask_cpuid(1, 0).c;
    const unsigned extended = ask_cpuid(0x80000001, 0).c;
    const unsigned seven = ask_cpuid(0, 0).a >= 7 ? ask_cpuid(7, 0).b : 0;
    const unsigned enabled = enabled_registers(basic);
    const bool second = sizeof(void *) == 8 && has_all(extended, bit_LAHF_LM) &&
                        has_all(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                                           bit_CMPXCHG16B);
    const bool third = second && has_all(basic, bit_AVX | bit_F16C | bit_FMA | bit_MOVBE) &&
                       has_all(seven, bit_AVX2 | bit_BMI | bit_BMI2) &&
                       has_all(extended, bit_LZCNT) && has_all(enabled, 0x06);
    const bool fourth =
        third && has_all(enabled, 0xe0) &&
        has_all(seven, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL);
    return levels + !second + !third + !fourth;
}

enum cpu_level cpu_level(void)
{
    enum {
        AMX_TILE = 1 << 24,
        AMX_FP16 = 1 << 21
    };
    const char *const *folders = cpu_library_folders();
    const unsigned basic = ask_cpuid(1, 0).c;
    if (!folders[0])
        return CPU_OTHER;
    if (!folders[1])
        return has_all(basic, bit_AVX) && has_all(enabled_registers(basic), 0x06) ? CPU_AVX
                                                                                  : CPU_SSE42;
    if (!folders[2])
        return CPU_AVX2;
    if (has_all(ask_cpuid(7, 0).d, AMX_TILE))
        return has_all(ask_cpuid(7, 1).a, AMX_FP16) ? CPU_AMX_FP16 : CPU_AMX;
    return has_all(ask_cpuid(7, 0).c, bit_AVX512VBMI2) ? CPU_AVX512_VBMI2 : CPU_AVX512;
}

#else
#include <sys/auxv.h>

enum cpu_level cpu_level(void)
{
    return CPU_OTHER;
}

unsigned cpu_model(void)
{
    return 0;
}

void cpu_write_features(struct buf *text)
{
    buf_printf(text, "hwcap %lx %lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

const char *const *cpu_library_folders(void)
{
    static const char *const none[] = {NULL};
    return none;
}
#endif
