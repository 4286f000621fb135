/* Reading the sections and symbols, and changing one section, of a 64-bit, little-endian ELF file
 * that is in memory. */
#ifndef CLCC_OS_ELF_SECTION_H
#define CLCC_OS_ELF_SECTION_H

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

#endif
