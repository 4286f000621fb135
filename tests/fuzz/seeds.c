/* First inputs, from the released sample pack, with the checksums that the fuzzer expects. */
#include "fuzz.h"

#include "base/record.h"
#include "pack/contents.h"
#include "pack/packer.h"

struct seeder {
    const char *folder;
    struct packer packer;
};

static void write_seed(const struct seeder *seeder, const char *name, struct buf *bytes)
{
    REQUIRE(file_publish(tool_printf("%s/%s", seeder->folder, name), tool_keep(bytes),
                         PUBLISH_REPLACE, NULL));
}

static void write_entry_and_job(const struct seeder *seeder, struct entry_content content)
{
    static const char notes[] =
        "owner 1\nlaunch k 8-1-1-goffs0-smallgrid\nlaunch k auto-9-1-1\nheld\n"
        "1 miss absent 00000000000000000000000000000000 1 2 3\n";
    struct buf bytes = {0};
    struct buf job = {0};
    content.section[SECTION_BINARY] =
        span_of("/k/8-1-1-goffs0/k.so /k/8-1-1-goffs0-smallgrid/k.so");
    REQUIRE(entry_encode(&content, COMPRESS_ALL, &bytes, NULL));
    write_seed(seeder, "remote/entry", &bytes);
    content.key = FUZZ_KEY;

    REQUIRE(entry_encode(&content, COMPRESS_ALL, &bytes, NULL));
    write_seed(seeder, "entry/compressed", &bytes);
    REQUIRE(entry_encode(&content, COMPRESS_NOTHING, &bytes, NULL));
    write_seed(seeder, "entry/raw", &bytes);

    record_add_text(&job, "driver", "/driver.so");
    record_add_text(&job, "variable", "CLCC_PATH=/");
    content.section[SECTION_JOB] = tool_keep(&job);
    REQUIRE(entry_encode(&content, COMPRESS_NOTHING, &bytes, NULL));
    buf_add(&job, (struct span){notes, sizeof notes});
    buf_add(&job, tool_keep(&bytes));
    write_seed(seeder, "job/job", &job);
}

static void take_item(enum pack_kind kind, const struct entry_content *content, void *data)
{
    struct seeder *seeder = data;
    if (kind != PACK_ENTRY)
        return;
    const struct span *section = content->section;
    fuzz_real_checksums = false;
    write_entry_and_job(seeder, *content);

    struct buf bytes = {0};
    const struct program_text text = {
        "k.cl", section[SECTION_SOURCE], section[SECTION_INCLUDES], section[SECTION_HEADERS], {0}};
    packer_add_name(
        &seeder->packer,
        &(struct named_program){"k.cl", "k.cl", "digest", section[SECTION_KEY], &text, 1, NULL},
        content, NULL);
    packer_add_entry(&seeder->packer,
                     &(struct entry_content){content->key, {[SECTION_BINARY] = span_of("binary")}});
    packer_write(&seeder->packer, &bytes);
    write_seed(seeder, "pack/pack", &bytes);
    fuzz_real_checksums = true;
}

static void write_binary(const struct seeder *seeder)
{
    static const char folder[41] = "AB/CDEF";
    static const char path[] = "/k/0-0-0/k.so";
    const uint64_t files = 4 + strlen(path) + 4 + 1;
    const uint64_t header[][2] = {{0, 8}, {9, 4}, {1, 4}, {0, 8}, {1, 4}};
    const uint64_t kernel[][2] = {{0, 8}, {25 + files, 8}, {files, 8},       {0, 4},
                                  {1, 4}, {'k', 1},        {strlen(path), 4}};
    struct buf bytes = {0};
    buf_add(&bytes, (struct span){"poclbin", 8});
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buf_add_number(&bytes, header[i][0], (size_t)header[i][1]);
    buf_add(&bytes, (struct span){folder, sizeof folder});
    for (size_t i = 0; i < COUNT_OF(kernel); i++)
        buf_add_number(&bytes, kernel[i][0], (size_t)kernel[i][1]);
    buf_add_text(&bytes, path);
    buf_add_number(&bytes, 1, 4 + 1);
    write_seed(seeder, "binary/archive", &bytes);
}

void fuzz_write_seeds(const char *folder)
{
    struct seeder seeder = {.folder = folder};
    fuzz_real_checksums = true;
    REQUIRE(pack_visit(tool_printf("%s/tests/data/pack-1/app.pack", getenv("SOURCE_DIR")),
                       take_item, &seeder, NULL));
    write_binary(&seeder);
    exit(EXIT_SUCCESS);
}
