#include "machine_code.h"

#include <CL/cl_icd.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/example.h"

/* Intel's GPU driver answers this query with a kernel's instructions. */
#define KERNEL_BINARY_PROGRAM_INTEL 0x407D

/* Every ICD object starts with its driver's own table of functions. */
static const cl_icd_dispatch *driver_of(cl_kernel kernel)
{
    return *(const cl_icd_dispatch *const *)kernel;
}

/* The hash is FNV-1a. */
static void print_hash(const unsigned char *code, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    CHECK(size == 0);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ code[i]) * UINT64_C(0x100000001b3);
    printf("code-%016" PRIx64, hash);
}

/* Intel's newer compiler ends a kernel with a nop and four instructions that hold a hash of its
 * source. */
static size_t size_without_signature(const unsigned char *code, size_t size)
{
    enum {
        SIZE = 16,
        NOP = 0x60,
        IS_COMPACT = 0x20
    };
    size_t end = size;
    for (size_t at = 0; at + SIZE <= size && code[at];
         at += code[at + 3] & IS_COMPACT ? SIZE / 2 : SIZE)
        end = code[at] == NOP ? at : end;
    return end;
}

static bool print_from_query(cl_kernel kernel)
{
    const cl_icd_dispatch *driver = driver_of(kernel);
    size_t size = 0;
    if (driver->clGetKernelInfo(kernel, KERNEL_BINARY_PROGRAM_INTEL, 0, NULL, &size) != CL_SUCCESS)
        return false;
    unsigned char *code = malloc(size);
    CHECK(driver->clGetKernelInfo(kernel, KERNEL_BINARY_PROGRAM_INTEL, size, code, NULL));
    print_hash(code, size_without_signature(code, size));
    free(code);
    return true;
}

/* The binary of the kernel's program for that device, which the caller frees. */
static unsigned char *take_binary(cl_kernel kernel, cl_device_id device)
{
    const cl_icd_dispatch *driver = driver_of(kernel);
    cl_program program = NULL;
    cl_device_id devices[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0};
    unsigned char *binaries[MAX_DEVICES] = {0};
    CHECK(driver->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    CHECK(driver->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL));
    CHECK(driver->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    /* AMD's driver writes to every device's place, even to one that is NULL. */
    for (size_t i = 0; i < MAX_DEVICES; i++)
        binaries[i] = calloc(1, sizes[i] + sizeof(Elf64_Ehdr));
    CHECK(driver->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));

    unsigned char *wanted = NULL;
    for (size_t i = 0; i < MAX_DEVICES; i++) {
        if (!wanted && devices[i] == device)
            wanted = binaries[i];
        else
            free(binaries[i]);
    }
    return wanted;
}

/* AMD's binary is an ELF file, in which a kernel is a function of the same name. */
static bool print_function(const unsigned char *elf, const char *name)
{
    const Elf64_Ehdr *header = (const void *)elf;
    if (!elf || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const void *)(elf + table->sh_offset);
        const char *names = (const char *)elf + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
            if (strcmp(names + symbols[i].st_name, name) != 0)
                continue;
            const Elf64_Shdr *text = &sections[symbols[i].st_shndx];
            print_hash(elf + text->sh_offset + (symbols[i].st_value - text->sh_addr),
                       symbols[i].st_size);
            return true;
        }
    }
    return false;
}

void print_machine_code(cl_kernel kernel, cl_device_id device)
{
    if (print_from_query(kernel))
        return;
    char name[256] = "";
    CHECK(driver_of(kernel)->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name,
                                             NULL));
    unsigned char *binary = take_binary(kernel, device);
    CHECK(!print_function(binary, name));
    free(binary);
}
