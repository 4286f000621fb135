/* Whole builds through the library, on the fake driver. */
#include "clcc.h"
#include "opencl/calls.h"
#include "os/folder.h"
#include "os/self.h"
#include "store/journal.h"

#include "fake_driver.h"
#include "support.h"

#define SOURCE "#include \"v.h\"\nkernel void k() {}\n"

struct built {
    const char *outcome;
    const char *reason;
    const char *log;
    const char *key;
    cl_int status;
    unsigned origin[FAKE_DEVICE_COUNT]; /* as from fake_origin */
};

static const char *kept(const char *text)
{
    return arena_copy(&scratch, span_of(text));
}

/* Builds k.cl for that many of the devices. */
static struct built build_with(uint32_t flags, cl_uint devices, const char *options)
{
    struct built built = {0};
    clcc_report *report = NULL;
    clcc_cache *cache = clcc_cache_open(NULL, flags, NULL);
    cl_program program = clcc_build_file(cache, fake_context, devices, fake_devices, "k.cl",
                                         options, &report, &built.status);
    clcc_cache_close(cache);
    built.outcome = clcc_outcome_name(clcc_report_outcome(report, NULL));
    built.reason = kept(clcc_report_reason(report, NULL));
    built.log = kept(clcc_report_log(report, fake_devices[0]));
    built.key = kept(clcc_report_key(report, fake_devices[0]));
    clcc_report_free(report);
    assert_int_equal(program != NULL, built.status == CL_SUCCESS);
    if (!program)
        return built;

    cl_kernel kernel = fake_calls.clCreateKernel(program, "k", NULL);
    for (enum fake_device device = 0; device < devices; device++)
        built.origin[device] = fake_origin(kernel, device);
    fake_calls.clReleaseKernel(kernel);
    fake_calls.clReleaseProgram(program);
    return built;
}

static struct built build(void)
{
    return build_with(0, 1, "-Iinc");
}

/* The outcome, and the number of the compile that the code must come from. */
#define assert_built(call, expected, compile)                                                      \
    do {                                                                                           \
        const struct built built_ = call;                                                          \
        assert_string_equal(built_.outcome, expected);                                             \
        assert_int_equal(built_.origin[FAKE_FIRST], compile);                                      \
    } while (0)

static void write_tree(void)
{
    write_text("k.cl", SOURCE);
    write_text("inc/v.h", "#define V 1\n");
}

static const char *entry_of(const struct built *built)
{
    return arena_printf(&scratch, "cache/v1/%.2s/%s.entry", built->key, built->key + 2);
}

TEST(a_miss_and_then_a_hit_with_the_same_log)
{
    write_text("k.cl", "#warning\n");
    assert_built(build(), "miss", 1);
    assert_int_equal(fake.loads, 0);
    assert_built(build(), "hit", 1);
    assert_string_equal(build().log, "a warning");
    assert_int_equal(fake.compiles, 1);
}

TEST(each_build_is_counted_once)
{
    event_list events = {0};
    write_tree();
    build();
    build();
    build();
    build_with(0, 1, "-unheard-of");
    assert_true(journal_read("cache", &scratch, &events, NULL));
    const struct journal_totals totals = journal_totals(&events);
    assert_int_equal(totals.outcomes[OUTCOME_MISS], 1);
    assert_int_equal(totals.outcomes[OUTCOME_HIT], 2);
    assert_int_equal(totals.outcomes[OUTCOME_UNCACHED], 1);
}

TEST(a_failure_is_never_cached)
{
    write_text("k.cl", "#error\n");
    for (unsigned round = 1; round <= 2; round++) {
        const struct built built = build();
        assert_string_equal(built.outcome, "failed");
        assert_int_equal(built.status, CL_BUILD_PROGRAM_FAILURE);
        assert_string_equal(built.log, "an error");
        assert_int_equal(fake.compiles, round);
    }
}

TEST(a_damaged_entry_is_replaced)
{
    write_tree();
    const struct built first = build();
    assert_true(file_exists(entry_of(&first)));
    write_text(entry_of(&first), "rubbish");
    const struct built second = build();
    assert_string_equal(second.outcome, "miss");
    assert_holds(second.reason, "damaged");
    assert_built(build(), "hit", 2);
}

TEST(a_refused_binary_is_replaced_only_once)
{
    write_tree();
    build();
    fake.loads_to_refuse = 1;
    assert_built(build(), "miss", 2);
    assert_built(build(), "hit", 2);
    fake.loads_to_refuse = 1;
    assert_built(build(), "uncached", 3);
    assert_built(build(), "hit", 2);
}

TEST(a_shortage_at_the_load_blames_no_entry)
{
    write_tree();
    build();
    fake.load_status = CL_OUT_OF_RESOURCES;
    assert_built(build(), "uncached", 2);
    fake.load_status = CL_SUCCESS;
    assert_built(build(), "hit", 1);
}

TEST(a_driver_without_binaries_still_builds)
{
    write_tree();
    fake.gives_no_binary = true;
    assert_built(build(), "uncached", 1);
    assert_holds(build().reason, "no binary");
}

static void edit_header(void)
{
    write_text("inc/v.h", "#define V 2\n");
}

TEST(a_header_that_changes_during_the_compile_stores_nothing)
{
    write_tree();
    fake.during_compile = edit_header;
    assert_built(build(), "uncached", 1);
    fake.during_compile = NULL;
    write_tree();
    assert_built(build(), "miss", 2);
}

TEST(equal_devices_share_an_entry_and_only_the_missing_one_is_compiled)
{
    write_tree();
    build();
    assert_built(build_with(0, 2, "-Iinc"), "hit", 1);
    const struct built all = build_with(0, 3, "-Iinc");
    assert_string_equal(all.outcome, "miss");
    assert_int_equal(all.origin[FAKE_SAME_MODEL], 1);
    assert_int_equal(all.origin[FAKE_OTHER_MODEL], 2);
    assert_int_equal(fake.compiled_devices, 2);
    assert_built(build_with(0, 3, "-Iinc"), "hit", 1);
}

TEST(a_cache_that_may_not_compile_or_may_not_write)
{
    write_tree();
    assert_built(build_with(CLCC_OPEN_READ_ONLY, 1, "-Iinc"), "uncached", 1);
    assert_false(file_exists("cache"));
    assert_int_equal(build_with(CLCC_OPEN_CACHE_ONLY, 1, "-Iinc").status,
                     CL_COMPILER_NOT_AVAILABLE);
    assert_built(build(), "miss", 2);
    assert_built(build_with(CLCC_OPEN_READ_ONLY | CLCC_OPEN_CACHE_ONLY, 1, "-Iinc"), "hit", 2);
}

TEST(a_cache_that_cannot_be_created_costs_only_time)
{
    write_tree();
    write_text("cache", "a file");
    assert_built(build(), "uncached", 1);
}

struct file {
    const char *path;
    const char *text; /* NULL deletes it */
};

/* Every tree starts as that of write_tree. */
struct edit {
    const char *what;
    struct file before[2];
    const char *options;
    struct file after;
    const char *new_options; /* NULL for the same */
};

static void apply(struct file file)
{
    if (file.text)
        write_text(file.path, file.text);
    else if (file.path)
        assert_true(file_remove(file.path));
}

static void check_edits(const struct edit *edits, size_t count, bool changes_key)
{
    const char *top = path_current(&scratch);
    for (const struct edit *edit = edits; edit < edits + count; edit++) {
        const char *folder = arena_printf(&scratch, "%s/%zu", top, (size_t)(edit - edits));
        assert_true(folder_create(folder, 0777, NULL) && folder_enter(folder));
        variable_set("CLCC_DIR", arena_printf(&scratch, "%s/cache", folder));
        write_tree();
        apply(edit->before[0]);
        apply(edit->before[1]);
        const struct built first = build_with(0, 1, edit->options);
        apply(edit->after);
        const struct built second =
            build_with(0, 1, edit->new_options ? edit->new_options : edit->options);
        if (strcmp(first.outcome, "miss") != 0 ||
            (strcmp(first.key, second.key) != 0) != changes_key ||
            strcmp(second.outcome, changes_key ? "miss" : "hit") != 0)
            fail_msg("%s: %s (%s), and then %s (%s)", edit->what, first.outcome, first.reason,
                     second.outcome, second.reason);
    }
}

#define NEW_HEADER                                                                                 \
    {                                                                                              \
        "inc/v.h", "#define V 2\n"                                                                 \
    }

TEST(after_each_of_these_edits_the_key_differs)
{
    static const struct edit edits[] = {
        {"the source", {{0}}, "-Iinc", .after = {"k.cl", SOURCE " "}},
        {"a header, at the same size", {{0}}, "-Iinc", .after = NEW_HEADER},
        {"a header is deleted", {{0}}, "-Iinc", .after = {"inc/v.h", NULL}},
        {"a header appears", {{"inc/v.h", NULL}}, "-Iinc", .after = NEW_HEADER},
        {"a header's header",
         {{"inc/v.h", "#include \"deep/w.h\"\n"}, {"inc/deep/w.h", "1"}},
         "-Iinc",
         .after = {"inc/deep/w.h", "2"}},
        {"an earlier folder shadows", {{"a/other.h", ""}}, "-Ia -Iinc", .after = {"a/v.h", "7"}},
        {"the working directory shadows", {{0}}, "-Iinc", .after = {"v.h", "7"}},
        {"the folders change places", {{"a/v.h", "7"}}, "-Ia -Iinc", .new_options = "-Iinc -Ia"},
        {"an angled include", {{"k.cl", "#include <v.h>\n"}}, "-Iinc", .after = NEW_HEADER},
        {"a continued line", {{"k.cl", "#inc\\\nlude \"v.h\"\n"}}, "-Iinc", .after = NEW_HEADER},
        {"a digraph among comments",
         {{"k.cl", "/* x */ %: /* y\n*/ include \"v.h\"\n"}},
         "-Iinc",
         .after = NEW_HEADER},
        {"a name from a macro",
         {{"k.cl", "#define N \"v.h\"\n#include N\n"}},
         "-Iinc",
         .after = NEW_HEADER},
        {"a name from an option",
         {{"k.cl", "#define S(x) #x\n#define X(x) S(x)\n#include X(F/v.h)\n"}},
         "-DF=inc",
         .after = NEW_HEADER},
        {"__has_include",
         {{"k.cl", "#if __has_include(\"f.h\")\n#endif\n"}},
         "-Iinc",
         .after = {"inc/f.h", ""}},
        {"a forced header", {{"k.cl", "\n"}}, "-include inc/v.h", .after = NEW_HEADER},
        {"after a byte order mark",
         {{"k.cl", "\xEF\xBB\xBF" SOURCE}},
         "-Iinc",
         .after = NEW_HEADER},
        {"after a lone CR", {{"k.cl", "// x\r#include \"v.h\"\r"}}, "-Iinc", .after = NEW_HEADER},
        {"a header that tells its path moves",
         {{"inc/v.h", "__FILE__"}, {"b/v.h", "__FILE__"}},
         "-Iinc",
         .new_options = "-Ib"},
        {"a macro's value", {{0}}, "-Iinc -DA=1", .new_options = "-Iinc -DA=2"},
        {"the order of macros", {{0}}, "-Iinc -DA -UA", .new_options = "-Iinc -UA -DA"},
        {"a flag", {{0}}, "-Iinc", .new_options = "-Iinc -cl-fast-relaxed-math"},
    };
    check_edits(edits, COUNT_OF(edits), true);
}

TEST(after_each_of_these_edits_the_key_stays)
{
    static const struct edit edits[] = {
        {"a header is written again", {{0}}, "-Iinc", .after = {"inc/v.h", "#define V 1\n"}},
        {"a header that nothing includes", {{0}}, "-Iinc", .after = {"inc/other.h", "1"}},
        {"the headers move", {{"b/v.h", "#define V 1\n"}}, "-Iinc", .new_options = "-Ib"},
        {"a folder without the header", {{"a/other.h", ""}}, "-Iinc", .new_options = "-Ia -Iinc"},
        {"the source gains a mark", {{0}}, "-Iinc", .after = {"k.cl", "\xEF\xBB\xBF" SOURCE}},
    };
    check_edits(edits, COUNT_OF(edits), false);
}

TEST(a_new_driver_changes_the_key)
{
    write_tree();
    build();
    fake.version = "1.1";
    assert_built(build(), "miss", 2);
    fake.version = "1.0";
    assert_built(build(), "hit", 1);
}

static void absent_call(void)
{
    fail_msg("the fake driver lacks a call");
}

static void *fake_call(void *library, const char *wanted)
{
    (void)library;
#define FROM_FAKE(name)                                                                            \
    if (strcmp(wanted, #name) == 0)                                                                \
        return fake_calls.name ? (void *)fake_calls.name : (void *)absent_call;
    OPENCL_CALLS(FROM_FAKE)
    return NULL;
}

int main(void)
{
    clcc_use_opencl(fake_call, NULL, NULL);
    const struct CMUnitTest tests[] = {
        ON_FAKE(a_miss_and_then_a_hit_with_the_same_log),
        ON_FAKE(each_build_is_counted_once),
        ON_FAKE(a_failure_is_never_cached),
        ON_FAKE(a_damaged_entry_is_replaced),
        ON_FAKE(a_refused_binary_is_replaced_only_once),
        ON_FAKE(a_shortage_at_the_load_blames_no_entry),
        ON_FAKE(a_driver_without_binaries_still_builds),
        ON_FAKE(a_header_that_changes_during_the_compile_stores_nothing),
        ON_FAKE(equal_devices_share_an_entry_and_only_the_missing_one_is_compiled),
        ON_FAKE(a_cache_that_may_not_compile_or_may_not_write),
        ON_FAKE(a_cache_that_cannot_be_created_costs_only_time),
        ON_FAKE(after_each_of_these_edits_the_key_differs),
        ON_FAKE(after_each_of_these_edits_the_key_stays),
        ON_FAKE(a_new_driver_changes_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
