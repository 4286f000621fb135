/* Reading the sections and symbols, and changing one section, of a 64-bit, little-endian ELF file
 * that is in memory. */
#ifndef CLCC_OS_ELF_H
#define CLCC_OS_ELF_H

#include "base/buf.h"

struct elf_section {
    const char *name;
    uint32_t type;
    struct span content;
    /* Whether it takes the place of an existing section of that type. */
    bool (*replaces)(uint32_t type, bool has_same_name);
};

/* The file's type, from its header. */
uint32_t elf_file_type(struct span binary);

/* The content of the first section of that name, within the file. It is empty if there is none. */
struct span elf_find_section(struct span binary, const char *name);

struct elf_symbol {
    struct span name;
    struct span bytes; /* within the file; empty if it has none there */
    bool is_function;
    bool is_defined;
};

/* Reads a symbol of the file's table. It returns false past the last one. */
bool elf_read_symbol(struct span binary, size_t index, struct elf_symbol *symbol);

/* The bytes of the function of that name. They are empty if there is none. */
struct span elf_find_function(struct span binary, const char *name);

/* Writes a copy of the file with the section in it. If it replaces no section, it is added.
 * False for a file of another format, and when memory runs out. */
bool elf_put_section(struct span binary, const struct elf_section *section, struct buf *copy);

/* ---- The format ----
 *
 * The structures of ELF. Windows has no header for them, but some drivers' binaries are ELF files
 * there too, and so is a driver under Wine. */

#ifndef _WIN32
#include <link.h>
#else
#include <stdint.h>

#define ElfW(type) Elf64_##type
#define ELFMAG "\177ELF"
#define ELF64_ST_TYPE(info) ((info)&15)

enum {
    EI_NIDENT = 16,
    SHN_UNDEF = 0,
    SHN_LORESERVE = 0xff00,
    STT_FUNC = 2,
    PT_LOAD = 1,
    PT_DYNAMIC = 2,
    PT_NOTE = 4,
    DT_NULL = 0,
    DT_NEEDED = 1,
    DT_STRTAB = 5,
    DT_SONAME = 14,
    DT_RPATH = 15,
    DT_RUNPATH = 29,
    NT_GNU_BUILD_ID = 3,
};

typedef uint16_t Elf64_Half;
typedef uint32_t Elf64_Word;

typedef struct {
    unsigned char e_ident[EI_NIDENT];
    uint16_t e_type, e_machine;
    uint32_t e_version;
    uint64_t e_entry, e_phoff, e_shoff;
    uint32_t e_flags;
    uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} Elf64_Ehdr;

typedef struct {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} Elf64_Shdr;

typedef struct {
    uint32_t p_type, p_flags;
    uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
} Elf64_Phdr;

typedef struct {
    uint32_t st_name;
    unsigned char st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} Elf64_Sym;

typedef struct {
    int64_t d_tag;
    union {
        uint64_t d_val, d_ptr;
    } d_un;
} Elf64_Dyn;

typedef struct {
    uint32_t n_namesz, n_descsz, n_type;
} Elf64_Nhdr;
#endif

#endif
