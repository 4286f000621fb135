#include "os/elf.h"

#include "base/cursor.h"

/* ---- Sections and symbols ---- */

/* The result is empty if the part does not lie within the binary. */
static struct span part_of(struct span binary, uint64_t offset, uint64_t size)
{
    struct cursor cursor = {.rest = binary};
    cursor_bytes(&cursor, offset);
    return cursor_bytes(&cursor, size);
}

static Elf64_Shdr section_at(struct span table, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, table.data + index * sizeof section, sizeof section);
    return section;
}

uint32_t elf_file_type(struct span binary)
{
    return (uint32_t)cursor_number(&(struct cursor){.rest = part_of(binary, EI_NIDENT, 2)}, 2);
}

static void add_section(struct buf *copy, const Elf64_Shdr *section)
{
    buf_add(copy, (struct span){(const char *)section, sizeof *section});
}

struct elf {
    Elf64_Ehdr header;
    struct span table;
    struct span names;
};

static bool read_elf(struct span binary, struct elf *elf)
{
    Elf64_Ehdr *header = &elf->header;
    if (binary.size < sizeof *header || !span_starts(binary, ELFMAG "\2\1"))
        return false;
    memcpy(header, binary.data, sizeof *header);
    elf->table = part_of(binary, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    if (elf->table.size == 0 || header->e_shentsize != sizeof(Elf64_Shdr) ||
        header->e_shstrndx >= header->e_shnum || header->e_shnum >= SHN_LORESERVE - 1)
        return false;
    const Elf64_Shdr names = section_at(elf->table, header->e_shstrndx);
    elf->names = part_of(binary, names.sh_offset, names.sh_size);
    return true;
}

struct span elf_find_section(struct span binary, const char *name)
{
    const struct span wanted = {name, strlen(name) + 1};
    struct elf elf;
    const size_t count = read_elf(binary, &elf) ? elf.header.e_shnum : 0;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Shdr section = section_at(elf.table, i);
        if (span_equal(part_of(elf.names, section.sh_name, wanted.size), wanted))
            return part_of(binary, section.sh_offset, section.sh_size);
    }
    return span_of("");
}

bool elf_read_symbol(struct span binary, size_t index, struct elf_symbol *symbol)
{
    Elf64_Sym read;
    const struct span bytes =
        part_of(elf_find_section(binary, ".symtab"), index * sizeof read, sizeof read);
    if (bytes.size == 0)
        return false;
    memcpy(&read, bytes.data, sizeof read);
    const struct span names = elf_find_section(binary, ".strtab");
    struct span rest = read.st_name < names.size ? span_after(names, read.st_name) : span_of("");
    *symbol = (struct elf_symbol){span_of(""), span_of(""), ELF64_ST_TYPE(read.st_info) == STT_FUNC,
                                  read.st_shndx != SHN_UNDEF};
    struct elf elf;
    if (read_elf(binary, &elf) && read.st_shndx < elf.header.e_shnum) {
        const Elf64_Shdr home = section_at(elf.table, read.st_shndx);
        symbol->bytes =
            part_of(binary, home.sh_offset + read.st_value - home.sh_addr, read.st_size);
    }
    span_split(&rest, '\0', &symbol->name);
    return true;
}

struct span elf_find_function(struct span binary, const char *name)
{
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(binary, i, &symbol); i++)
        if (symbol.is_function && span_is(symbol.name, name))
            return symbol.bytes;
    return span_of("");
}

/* Nothing is moved. The content, the sections' names and the table of sections are appended. */
bool elf_put_section(struct span binary, const struct elf_section *section, struct buf *copy)
{
    struct elf elf;
    if (!read_elf(binary, &elf))
        return false;
    Elf64_Ehdr header = elf.header;
    const struct span table = elf.table;
    const struct span names = elf.names;
    Elf64_Shdr names_section = section_at(table, header.e_shstrndx);

    const struct span name = {section->name, strlen(section->name) + 1};
    const Elf64_Shdr added = {.sh_name = (Elf64_Word)names.size,
                              .sh_type = section->type,
                              .sh_offset = binary.size,
                              .sh_size = section->content.size,
                              .sh_addralign = 1};
    buf_set(copy, binary);
    buf_add(copy, section->content);
    names_section.sh_offset = copy->size;
    names_section.sh_size = names.size + name.size;
    buf_add(copy, names);
    buf_add(copy, name);
    buf_add_number(copy, 0, -copy->size % sizeof(uint64_t));

    bool replaced = false;
    header.e_shoff = copy->size;
    for (size_t i = 0; i < header.e_shnum; i++) {
        const Elf64_Shdr old = i == header.e_shstrndx ? names_section : section_at(table, i);
        const bool replace = section->replaces(
            old.sh_type, span_equal(part_of(names, old.sh_name, name.size), name));
        add_section(copy, replace ? &added : &old);
        replaced |= replace;
    }
    if (!replaced) {
        add_section(copy, &added);
        header.e_shnum++;
    }
    if (!copy->failed)
        memcpy(copy->data, &header, sizeof header);
    return !copy->failed && names.size > 0;
}
