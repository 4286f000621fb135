#include "os/tool/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

static void *checked(void *result, struct error *error)
{
    if (!result) {
        const char *message = dlerror();
        fail(error, FAULT_ABSENT, "%s", message ? message : "a symbol has no address");
    }
    return result;
}

void *library_open(const char *name, enum library_binding binding, struct error *error)
{
    return checked(dlopen(name, RTLD_LOCAL | (binding == BIND_NOW ? RTLD_NOW : RTLD_LAZY)), error);
}

void *library_symbol(void *library, const char *name, struct error *error)
{
    return checked(dlsym(library, name), error);
}

bool library_loads(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* All of an empty library but the names of its symbols, which follow it. */
struct object {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[3];
    ElfW(Dyn) dynamic[6];
    ElfW(Sym) symbols[2];
    Elf_Symndx hash[5];
};

void library_write_empty(struct buf *out, const char *symbol)
{
    /* This program's own header tells the processor and its conventions. */
    Dl_info self;
    if (!dladdr((void *)library_write_empty, &self))
        return;
    const ElfW(Ehdr) *own = self.dli_fbase;
    struct buf names = {0};
    buf_printf(&names, "%c%s%c", '\0', symbol, '\0');
    const size_t size = sizeof(struct object) + names.size;
    const size_t dynamic = offsetof(struct object, dynamic);
    struct object object = {
        .header = {.e_type = ET_DYN,
                   .e_machine = own->e_machine,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct object, segments),
                   .e_flags = own->e_flags,
                   .e_ehsize = sizeof object.header,
                   .e_phentsize = sizeof object.segments[0],
                   .e_phnum = COUNT_OF(object.segments)},
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_W,
                      .p_filesz = size,
                      .p_memsz = size,
                      .p_align = getauxval(AT_PAGESZ)},
                     {.p_type = PT_DYNAMIC,
                      .p_flags = PF_R | PF_W,
                      .p_offset = dynamic,
                      .p_vaddr = dynamic,
                      .p_filesz = sizeof object.dynamic,
                      .p_memsz = sizeof object.dynamic},
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_HASH, {offsetof(struct object, hash)}},
                    {DT_SYMTAB, {offsetof(struct object, symbols)}},
                    {DT_SYMENT, {sizeof object.symbols[0]}},
                    {DT_STRTAB, {sizeof object}},
                    {DT_STRSZ, {names.size}}},
        .symbols = {[1] = {.st_name = 1,
                           .st_info = ELF32_ST_INFO(STB_GLOBAL, STT_OBJECT),
                           .st_shndx = 1,
                           .st_value = sizeof object}},
        /* One bucket and two symbols. The bucket leads to the second, which ends the chain. */
        .hash = {1, 2, 1}};
    memcpy(object.header.e_ident, own->e_ident, sizeof own->e_ident);
    buf_add(out, (struct span){(const char *)&object, sizeof object});
    buf_add(out, buf_span(&names));
    out->failed |= names.failed;
    buf_free(&names);
}

name_list library_search_folders(struct arena *arena)
{
    name_list folders = {0};
#if HAVE_DECL_RTLD_DI_SERINFO
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (!program || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0)
        return folders;
    Dl_serinfo *found = arena_alloc(arena, size.dls_size);
    if (!found)
        return folders;
    *found = size;
    if (dlinfo(program, RTLD_DI_SERINFO, found) == 0)
        for (unsigned i = 0; i < found->dls_cnt; i++)
            VEC_PUSH(arena, &folders, (&found->dls_serpath[0] + i)->dls_name);
#else
    for (const char *const *folder = NAME_LIST("/lib", "/usr/local/lib", "/usr/lib"); *folder;
         folder++)
        VEC_PUSH(arena, &folders, *folder);
#endif
    return folders;
}
