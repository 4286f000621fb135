/* The binary formats, and all that the tool does with what it reads from them. */
#include "backend/wanted_variants.h"
#include "base/record.h"
#include "catalog/declaration.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/link.h"
#include "fuzz.h"
#include "key/spirv.h"
#include "pack/bundle.h"
#include "pack/programs.h"
#include "share/share.h"
#include "store/kernels.h"
#include "vendor/pocl/archive.h"
#include "vendor/pocl/own_cache.h"
#include "vendor/registry.h"
#include "worker/job.h"

static void use_entry(const struct entry_content *content)
{
    const struct span *section = content->section;
    struct meta meta;
    struct buf a = {0};
    struct buf b = {0};
    meta_decode(section[SECTION_META], &meta);
    kernels_summarize(section[SECTION_KERNELS], &a);
    wanted_add_present(&b, section[SECTION_KERNELS]);
    wanted_add_asked(&b, section[SECTION_KERNELS], &(struct step_request){.required_sizes = true});
    struct cursor cursor = {.rest = section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        kernel_declaration(kernel);
        buf_set(&a, kernel);
        pocl_describe_variants(&a, section[SECTION_BINARY]);
    }
    entry_worth(content);
    headers_digest(section[SECTION_INCLUDES]);
    struct build_request request = {.recipe = recipe_read(section[SECTION_RECIPE], &tool.arena)};
    link_read_inputs(section[SECTION_RECIPE], FUZZ_KEY, &tool.arena, &request);
    bundle_make(&(struct program_text){"k.cl",
                                       section[SECTION_SOURCE],
                                       section[SECTION_INCLUDES],
                                       section[SECTION_HEADERS],
                                       {0}},
                &a, &b, NULL);
    buf_free(&a);
    buf_free(&b);
}

void fuzz_entry(struct span input)
{
    struct entry entry;
    struct sections sections = {0};
    if (entry_open_within(&entry, "entry", (struct region){-1, input.data, 0, input.size}, FUZZ_KEY,
                          NULL)) {
        const bool sound = entry_check(&entry, NULL);
        entry_check_rest(&entry, NULL);
        REQUIRE(entry_read_all(&entry, &sections, NULL) || !sound);
        const struct entry_content content = sections_content(&sections, FUZZ_KEY);
        use_entry(&content);
    }
    entry_close(&entry);
    sections_free(&sections);
}

static bool has_all(const void *data, struct digest id)
{
    (void)data, (void)id;
    return true;
}

static void use_program(struct span record)
{
    struct program_table table = {0};
    struct buf written = {0};
    const struct program program = program_read(record, "pack");
    VEC_EACH(form, &program.forms)
        programs_add(&table, &program.id, form, NULL);
    VEC_EACH(merged, &table.all)
        program_write(*merged, has_all, NULL, &written);
    buf_free(&written);
}

void fuzz_pack(struct span input)
{
    struct pack pack;
    struct sections sections = {0};
    struct pack_row row = {0};
    const bool opened = pack_open(&pack, "pack", input, NULL);
    const bool ordered = opened && pack_check_rows(&pack, NULL);
    for (uint32_t i = 0; opened && i < pack.count && pack_read_row(&pack, i, &row, NULL); i++) {
        struct entry entry;
        struct error error = {0};
        const bool found = pack_find(&pack, row.id, (enum pack_kind)row.kind, &entry, &error);
        REQUIRE(!ordered || error.fault != FAULT_ABSENT);
        if (found && entry_read_all(&entry, &sections, NULL))
            use_program(buf_span(&sections.at[SECTION_PROGRAM]));
        entry_close(&entry);
    }
    pack_close(&pack);
    sections_free(&sections);
}

/* Notes up to the first NUL, which also serve as a journal, and then the job. */
void fuzz_job(struct span input)
{
    const char *dir = tool_cache_dir();
    struct span notes = span_of("");
    span_split(&input, '\0', &notes);
    REQUIRE(store_put(dir, FUZZ_KEY, ITEM_JOB, input, PUBLISH_REPLACE, NULL) &&
            store_put(dir, FUZZ_KEY, ITEM_NOTES, notes, PUBLISH_REPLACE, NULL) &&
            file_publish(tool_printf("%s/" STORE_FOLDER "/journal", dir), notes, PUBLISH_REPLACE,
                         NULL));

    struct job_state state;
    struct job job = {0};
    struct error error;
    event_list events = {0};
    REQUIRE(job_glance(FUZZ_KEY, "run", &state) && journal_read(dir, &tool.arena, &events, &error));
    journal_sum(&events);
    if (job_open(&job, FUZZ_KEY, (struct job_manner){0}, &error) && !job_is_moot(&job))
        task_has_work(&job.task);
    job_close(&job);
    job_remove(FUZZ_KEY);
}

void fuzz_binary(struct span input)
{
    struct buf light = {0};
    struct buf grown = {0};
    const bool known = pocl_archive_is_known(input);
    REQUIRE(known || !pocl_archive_lacks_program(input));
    if (pocl_archive_edit(input, &(struct archive_edit){.drop = "/0-0-0/"}, &light))
        REQUIRE(known && light.size <= input.size && pocl_archive_is_known(buf_span(&light)));
    if (pocl_archive_edit(
            input, &(struct archive_edit){"k", NULL, "/k/1-1-1/k.so", span_of("code")}, &grown))
        REQUIRE(known && pocl_archive_is_known(buf_span(&grown)));
    vendor_named("nvidia")->binary.list_symbols(input, &light, &grown);
    buf_free(&light);
    buf_free(&grown);
}

void fuzz_module(struct span input)
{
    struct buf constants = {0};
    struct constant constant;
    spirv_check(input, "module", NULL);
    for (uint32_t id = 3; id-- > 0;) {
        if (spirv_find_constant(input, id, "module", &constant, NULL))
            REQUIRE(constant.size >= 1 && constant.size <= 8 && constant.type <= CONSTANT_FLOAT);
        constants_set(&constants, id % 2, input);
    }
    REQUIRE(span_equal(record_get(buf_span(&constants), "1"), input));
    buf_free(&constants);
}
