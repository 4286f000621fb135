#include "os/library_file.h"

#include <limits.h>
#include <link.h>
#include <unistd.h>

#include "base/path.h"
#include "os/file.h"

enum {
    MAX_TABLE_SIZE = 1 << 20
};

/* The link editor's name for the header of the file that this code is in. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

struct reader {
    int fd;
    struct arena *arena;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    bool failed;
};

/* Reads a part of the file into memory that is aligned for any type. If it cannot read all of it,
 * the result is empty and `failed` is set. */
static struct span read_table(struct reader *reader, uint64_t offset, uint64_t size)
{
    char *table = size <= MAX_TABLE_SIZE ? arena_alloc(reader->arena, size + 1) : NULL;
    if (table && file_read_at(reader->fd, table, size, offset) == (ssize_t)size)
        return (struct span){table, size};
    reader->failed = true;
    return (struct span){NULL, 0};
}

static const char *read_text(struct reader *reader, uint64_t address)
{
    char text[2 * PATH_MAX];
    for (size_t i = 0; i < reader->segment_count; i++) {
        const ElfW(Phdr) *segment = &reader->segments[i];
        const uint64_t within = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || within >= segment->p_filesz)
            continue;
        const ssize_t size =
            file_read_at(reader->fd, text, sizeof text, segment->p_offset + within);
        if (size > 0 && memchr(text, '\0', (size_t)size))
            return arena_copy(reader->arena, span_of(text));
    }
    reader->failed = true;
    return "";
}

static void read_dynamic(struct reader *reader, struct span table, struct loaded_library *library)
{
    const ElfW(Dyn) *items = (const void *)table.data;
    size_t count = 0;
    uint64_t strings = 0;
    for (; count < table.size / sizeof *items && items[count].d_tag != DT_NULL; count++)
        if (items[count].d_tag == DT_STRTAB)
            strings = items[count].d_un.d_ptr;
    for (size_t i = 0; i < count; i++) {
        const uint64_t address = strings + items[i].d_un.d_val;
        if (items[i].d_tag == DT_SONAME)
            library->name = read_text(reader, address);
        else if (items[i].d_tag == DT_NEEDED)
            VEC_PUSH(reader->arena, &library->needs, read_text(reader, address));
        else if (items[i].d_tag == DT_RPATH)
            library->rpath = read_text(reader, address);
        else if (items[i].d_tag == DT_RUNPATH)
            library->runpath = read_text(reader, address);
    }
}

static bool read_library(struct reader *reader, struct loaded_library *library)
{
    ElfW(Ehdr) header;
    if (file_read_at(reader->fd, (char *)&header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, __ehdr_start.e_ident, EI_DATA + 1) != 0 ||
        header.e_machine != __ehdr_start.e_machine || header.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    library->layout = read_table(reader, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)));
    reader->segments = (const void *)library->layout.data;
    reader->segment_count = library->layout.size / sizeof(ElfW(Phdr));
    for (size_t i = 0; i < reader->segment_count; i++) {
        const ElfW(Phdr) *segment = &reader->segments[i];
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(reader, read_table(reader, segment->p_offset, segment->p_filesz), library);
        else if (segment->p_type == PT_NOTE && library->build_id.size == 0)
            library->build_id =
                loaded_build_id(read_table(reader, segment->p_offset, segment->p_filesz),
                                segment->p_align == 8 ? 8 : 4);
    }
    return !reader->failed;
}

bool library_file_read(const char *path, struct arena *arena, struct loaded_library *library,
                       struct error *error)
{
    struct file_status status;
    struct reader reader = {.fd = file_open_regular(path, &status, error), .arena = arena};
    if (reader.fd < 0)
        return false;
    *library = (struct loaded_library){.path = path, .name = path_leaf(path)};
    const bool done = read_library(&reader, library);
    close(reader.fd);
    return done || fail(error, FAULT_INVALID, "%s is no library for this machine", path);
}
