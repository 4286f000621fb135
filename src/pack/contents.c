#include "pack/contents.h"

#include "os/tool/files.h"
#include "store/meta.h"

bool is_pack_operand(const char *path)
{
    char start[sizeof PACK_MAGIC];
    file_read_start(path, start, sizeof start);
    return strcmp(start, PACK_MAGIC) == 0 || span_ends(span_of(path), ".pack");
}

static bool read_item(const struct pack *pack, const struct pack_row *row,
                      struct sections *sections, struct error *error)
{
    struct entry entry;
    struct meta meta;
    const bool done = pack_open_item(pack, row, &entry, error) && entry_check(&entry, error) &&
                      entry_read_all(&entry, sections, error) &&
                      (!pack_kind_is_entry(row->kind) ||
                       (entry_has_binary(&entry, error) &&
                        entry_describe(&entry, &sections->at[SECTION_META], &meta, error)));
    entry_close(&entry);
    return done;
}

bool pack_visit(const char *path,
                void (*visit)(enum pack_kind kind, const struct entry_content *content, void *data),
                void *data, struct error *error)
{
    struct pack pack;
    struct sections sections = {0};
    bool done =
        pack_open(&pack, path, (struct span){NULL, 0}, error) && pack_check_rows(&pack, error);
    for (uint32_t i = 0; done && i < pack.count; i++) {
        struct pack_row row = {0};
        done = pack_read_row(&pack, i, &row, error) && read_item(&pack, &row, &sections, error);
        const struct entry_content content = sections_content(&sections, row.id);
        if (done && visit && row.kind < PACK_KIND_COUNT)
            visit((enum pack_kind)row.kind, &content, data);
    }
    sections_free(&sections);
    pack_close(&pack);
    return done;
}
