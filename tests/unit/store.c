#include <unistd.h>
#include <utime.h>

#include "base/record.h"
#include "store/journal.h"
#include "store/trim.h"
#include "support.h"

static struct entry_content sample(void)
{
    return (struct entry_content){
        .key = digest_of(span_of("key")),
        .section =
            {
                [SECTION_LOG] = span_of("a log"),
                [SECTION_BINARY] = span_of(arena_printf(&scratch, "%4500s", "binary")),
                [SECTION_SOURCE] = span_of(arena_printf(&scratch, "%2000s", "source")),
            },
    };
}

static struct buf encoded(bool compress)
{
    const struct entry_content content = sample();
    struct buf bytes = {0};
    assert_true(entry_encode(&content, compress ? COMPRESS_ALL : COMPRESS_UNREAD, &bytes, NULL));
    return bytes;
}

static enum fault fault_of(struct span bytes)
{
    struct entry entry;
    struct error error = {0};
    write_bytes("entry", bytes);
    if (entry_open(&entry, "entry", digest_of(span_of("key")), &error))
        entry_check(&entry, &error);
    entry_close(&entry);
    return error.fault;
}

/* The offsets of docs/internals.md, for the sample's three sections. */
enum {
    VERSION_AT = 8,
    ROW_AT = 32,
    ROW_SIZE = 32,
    CHECKSUM_AT = ROW_AT + 3 * ROW_SIZE
};

/* Changes a number in the header, as a later version or a forger would: with a valid checksum. */
static void forge(struct buf *bytes, size_t at, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        bytes->data[at + i] = (char)(value >> (8 * i));
    const uint64_t checksum = checksum_of((struct span){bytes->data, CHECKSUM_AT});
    for (size_t i = 0; i < 8; i++)
        bytes->data[CHECKSUM_AT + i] = (char)(checksum >> (8 * i));
}

TEST(entries_read_back)
{
    const struct entry_content content = sample();
    for (int compress = 0; compress < 2; compress++) {
        struct buf bytes = encoded(compress);
        struct entry entry;
        write_bytes("entry", buf_span(&bytes));
        assert_true(entry_open(&entry, "entry", content.key, NULL));
        for (enum section section = 0; section < SECTION_COUNT; section++) {
            assert_true(entry_read(&entry, section, &bytes, NULL));
            assert_true(span_equal(buf_span(&bytes), content.section[section]));
        }
        assert_int_equal(entry.section[SECTION_BINARY].codec, compress);
        assert_int_equal(entry.section[SECTION_SOURCE].codec, 1);
        entry_close(&entry);
        buf_free(&bytes);
    }
}

/* The two levels of compression give other bytes, which shows where each section came from. */
static void assert_encoded_again(const struct entry_content *content, struct span earlier_bytes,
                                 enum compression expected)
{
    struct entry earlier;
    struct buf again = {0};
    struct buf fresh = {0};
    write_bytes("entry", earlier_bytes);
    assert_true(entry_open(&earlier, "entry", content->key, NULL));
    assert_true(entry_encode_again(content, COMPRESS_TIGHTLY, &earlier, &again, NULL));
    assert_true(entry_encode(content, expected, &fresh, NULL));
    assert_true(span_equal(buf_span(&again), buf_span(&fresh)));
    assert_true(span_equal(buf_span(&again), earlier_bytes) == (expected == COMPRESS_ALL));
    entry_close(&earlier);
    buf_free(&again);
    buf_free(&fresh);
}

TEST(only_unchanged_sections_keep_their_compression)
{
    struct buf earlier = encoded(true);
    struct entry_content content = sample();
    assert_encoded_again(&content, buf_span(&earlier), COMPRESS_ALL);
    content.section[SECTION_BINARY] = span_of(arena_printf(&scratch, "%4500s", "BINARY"));
    content.section[SECTION_SOURCE] = span_of(arena_printf(&scratch, "%2001s", "source"));
    assert_encoded_again(&content, buf_span(&earlier), COMPRESS_TIGHTLY);

    content.section[SECTION_SOURCE] = sample().section[SECTION_SOURCE];
    earlier.data[earlier.size - 1] ^= 1;
    assert_encoded_again(&content, buf_span(&earlier), COMPRESS_TIGHTLY);
    buf_free(&earlier);
}

TEST(every_flipped_or_missing_byte_is_noticed)
{
    struct buf bytes = encoded(true);
    assert_int_equal(fault_of(buf_span(&bytes)), FAULT_NONE);
    for (size_t i = 0; i < bytes.size; i++) {
        assert_int_equal(fault_of((struct span){bytes.data, i}), FAULT_CORRUPT);
        bytes.data[i] ^= 0x10;
        assert_int_equal(fault_of(buf_span(&bytes)), FAULT_CORRUPT);
        bytes.data[i] ^= 0x10;
    }
    buf_add_char(&bytes, 0);
    assert_int_equal(fault_of(buf_span(&bytes)), FAULT_CORRUPT);
    buf_free(&bytes);
}

TEST(later_and_lying_headers)
{
    static const struct {
        size_t at;
        uint64_t value;
        size_t width;
        enum fault fault;
    } cases[] = {
        {ROW_AT, 0x5a5a5a5a, 4, FAULT_NONE}, /* an unknown section */
        {VERSION_AT, 2, 4, FAULT_TOO_NEW},
        {ROW_AT + 4, 7, 4, FAULT_TOO_NEW},                /* an unknown codec */
        {ROW_AT + 8, UINT64_MAX, 8, FAULT_CORRUPT},       /* a stored size */
        {ROW_AT + 16, 6, 8, FAULT_CORRUPT},               /* a raw section's size */
        {ROW_AT + ROW_SIZE + 16, 4499, 8, FAULT_CORRUPT}, /* it inflates past its size */
        {ROW_AT + ROW_SIZE + 16, 4501, 8, FAULT_CORRUPT},
        {ROW_AT + ROW_SIZE + 16, 1 << 29, 8, FAULT_CORRUPT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf bytes = encoded(true);
        forge(&bytes, cases[i].at, cases[i].value, cases[i].width);
        assert_int_equal(fault_of(buf_span(&bytes)), cases[i].fault);
        buf_free(&bytes);
    }
}

TEST(records_skip_the_unknown_and_refuse_the_cut)
{
    struct buf record = {0};
    struct meta meta;
    record_add_text(&record, "from-a-later-version", "x");
    meta_encode(&(struct meta){.name = "k.cl", .compile_ns = UINT64_MAX}, &record);
    assert_true(meta_decode(buf_span(&record), &meta));
    assert_string_equal(meta.name, "k.cl");
    assert_string_equal(meta.options, "");
    assert_true(meta.compile_ns == UINT64_MAX);
    assert_false(meta_decode((struct span){record.data, record.size - 1}, &meta));
    buf_free(&record);
}

static struct journal_totals totals_of(const event_list *events, const char *name, uint64_t run)
{
    struct journal_totals totals = {0};
    VEC_EACH(event, events)
        if (strcmp(event->application, name) == 0 && (run == 0 || event->run == run))
            journal_count(&totals, event);
    return totals;
}

/* Beside one busy application, a thousand others build once each. */
TEST(the_journal_keeps_the_counts_of_active_applications)
{
    enum {
        EVENTS = 10000,
        SECOND_RUN = 6001
    };
    struct buf line = {0};
    struct error error;
    write_text("v1/journal", "1 miss absent 00000000000000000000000000000000 7 0 0\n");
    for (uint64_t i = 1; i <= EVENTS; i++) {
        const char *name = i % 10 ? "a busy\none" : arena_printf(&scratch, "once-%d", (int)i);
        buf_resize(&line, 0);
        journal_format(&line, &(struct event){i, OUTCOME_HIT, "", .count = 1,
                                              .run = i < SECOND_RUN ? 1 : SECOND_RUN,
                                              .application = name});
        journal_append(".", buf_span(&line), trim_journal_size(0));
    }
    buf_free(&line);

    event_list events = {0};
    assert_true(journal_read(".", &scratch, &events, &error));
    assert_int_equal(journal_totals(&events).outcomes[OUTCOME_HIT], EVENTS);
    assert_int_equal(totals_of(&events, "", 0).outcomes[OUTCOME_MISS], 7);
    assert_int_equal(totals_of(&events, "once-10", 0).outcomes[OUTCOME_HIT], 0);
    assert_int_equal(totals_of(&events, "a busy?one", 0).outcomes[OUTCOME_HIT], 9000);
    assert_int_equal(totals_of(&events, "a busy?one", SECOND_RUN).outcomes[OUTCOME_HIT], 3600);

    events.count = 0;
    assert_true(journal_forget(".", "a busy?one", &error));
    assert_true(journal_read(".", &scratch, &events, &error));
    assert_int_equal(journal_totals(&events).outcomes[OUTCOME_HIT], 1000);
}

TEST(the_journal_stays_small_and_loses_no_count)
{
    enum {
        EVENTS = 20000
    };
    struct buf line = {0};
    struct error error;
    write_text("v1/journal", "a line from a full di");
    journal_append(".", span_of("\n"), trim_journal_size(0));
    for (uint64_t i = 1; i <= EVENTS; i++) {
        const bool miss = i == 5;
        buf_resize(&line, 0);
        journal_format(&line, &(struct event){i, miss ? OUTCOME_MISS : OUTCOME_HIT,
                                              miss ? "absent" : "", .count = 1, .saved_ns = 3});
        journal_append(".", buf_span(&line), trim_journal_size(0));
    }
    buf_free(&line);

    event_list events = {0};
    assert_true(journal_read(".", &scratch, &events, &error));
    assert_in_range(events.count, 1, EVENTS / 3);
    journal_sum(&events);
    assert_int_equal(events.count, 2);
    VEC_EACH(sum, &events) {
        assert_int_equal(sum->count, sum->outcome == OUTCOME_MISS ? 1 : EVENTS - 1);
        assert_int_equal(sum->time_ns, sum->outcome == OUTCOME_MISS ? 5 : EVENTS);
        assert_int_equal(sum->saved_ns, 3 * sum->count);
    }
}

TEST(only_old_temporary_files_are_swept)
{
    const char *entry = store_path(&scratch, ".", digest_of(span_of("key")), ITEM_ENTRY);
    const char *old = arena_printf(&scratch, "%s.%032d.tmp", entry, 1);
    const char *young = arena_printf(&scratch, "%s.%032d.tmp", entry, 2);
    const char *foreign = arena_printf(&scratch, "%s.backup.tmp", entry);
    struct utimbuf long_ago = {1000000, 1000000};
    struct trim_result result;
    write_text(old, "x");
    write_text(young, "x");
    write_text(foreign, "x");
    assert_true(utime(old, &long_ago) == 0 && utime(foreign, &long_ago) == 0);
    assert_true(trim_store(".", (struct trim_rule){1000, 1000, 0}, &result, NULL));
    assert_true(access(old, F_OK) != 0 && access(young, F_OK) == 0 && access(foreign, F_OK) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(entries_read_back),
        IN_FOLDER(only_unchanged_sections_keep_their_compression),
        IN_FOLDER(every_flipped_or_missing_byte_is_noticed),
        IN_FOLDER(later_and_lying_headers),
        IN_FOLDER(records_skip_the_unknown_and_refuse_the_cut),
        IN_FOLDER(the_journal_keeps_the_counts_of_active_applications),
        IN_FOLDER(the_journal_stays_small_and_loses_no_count),
        IN_FOLDER(only_old_temporary_files_are_swept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
