#include "flow/describe.h"

#include "base/limits.h"
#include "base/record.h"
#include "store/application.h"
#include "store/kernels.h"

struct meta describe_meta(const struct build *build, const struct result *result,
                          struct arena *arena)
{
    const struct target *target = result->target;
    const char *inputs =
        build->plan->recipe.stage == STAGE_LINK ? plan_label(build->plan, arena) : NULL;

    return (struct meta){
        .name = build->plan->recipe.file ? build->plan->recipe.file : "",
        .directory = build->plan->directory,
        .options = build->plan->recipe.options ? build->plan->recipe.options : "",
        .application = build->plan->recipe.application ? build->plan->recipe.application
                                                       : application_name(arena),
        .door = door_name(build->plan->recipe.door),
        .step =
            build->plan->recipe.stage == STAGE_BUILD ? "" : stage_name(build->plan->recipe.stage),
        .inputs = inputs ? inputs : "",
        .source = arena_copy(arena, span_of(digest_hex(build->plan->scan.source.digest).text)),
        .target = arena_copy(arena, span_of(digest_hex(target->digest).text)),
        .vendor = target->vendor->name,
        .platform = target->platform_name,
        .device = target->device_name,
        .driver = target->driver_version,
        .local_sizes = buf_text(&result->product.local_sizes),
        .reason = reason_name(result->cause.reason),
        .detail = result->cause.text,
        .architecture = target->aim,
        .assumes = buf_text(&result->product.assumes),
        .created_ns = build->plan->time_ns,
        .compile_ns = result->product.compile_ns,
        .finish_ns = result->product.finish_ns,
        .kernels = kernels_summarize(buf_span(&result->product.kernels), NULL),
        .revision = CHECKS_REVISION,
        .error = (uint64_t) - (int64_t)result->error,
    };
}

void describe_includes(struct buf *record, const struct scan *scan)
{
    struct buf include = {0};
    VEC_EACH(node, &scan->nodes) {
        struct line_counter lines = {0};
        VEC_EACH(edge, &(*node)->edges) {
            const size_t line = directive_line(edge->directive, &lines);
            VEC_EACH(candidate, &edge->candidates) {
                const struct header *header = candidate->node->header;
                record_add_text(&include, "path", candidate->path);
                record_add_text(&include, "digest", digest_hex(header->digest).text);
                record_add_number(&include, "size", header->text.size);
                record_add_number(&include, "node", candidate->node->index);
                record_add_number(&include, "includer", (*node)->index);
                record_add_number(&include, "line", line);
                record_add(&include, "name", edge->name);
                record_add_text(&include, "form", edge->form == FORM_QUOTED ? "quoted" : "angled");
                record_add_text(&include, "place", place_name(candidate->place));
                record_add_buf(record, "include", &include);
            }
        }
    }
    buf_free(&include);
}

void describe_headers(struct buf *record, const struct scan *scan)
{
    struct arena arena = {0};
    struct map written = {0};
    for (size_t i = 1; i < scan->nodes.count; i++) {
        const struct header *header = scan->nodes.at[i]->header;
        if (map_get(&written, digest_span(&header->digest)))
            continue;
        map_put(&written, &arena, digest_span(&header->digest), scan->nodes.at[i]);
        record_add(record, digest_hex(header->digest).text, header->text);
    }
    arena_free(&arena);
}

/* Moves the record into the arena. */
static struct span settle(struct arena *arena, struct buf *record)
{
    const char *copy = arena_copy(arena, buf_span(record));
    arena->failed |= record->failed;
    const struct span settled = {copy, arena->failed ? 0 : record->size};
    buf_free(record);
    return settled;
}

struct entry_content describe_entry(const struct build *build, const struct result *result,
                                    struct arena *arena)
{
    struct entry_content content = {
        result->key,
        {
            [SECTION_KERNELS] = buf_span(&result->product.kernels),
            [SECTION_BINARY] =
                result->outcome == OUTCOME_MISS ? buf_span(&result->product.binary) : span_of(""),
            [SECTION_MACHINE_CODE] = result->outcome == OUTCOME_MISS && *result->target->aim
                                         ? buf_span(&result->product.machine_code)
                                         : span_of(""),
            [SECTION_KEY] = result->key_fields,
            [SECTION_TARGET] = buf_span(&result->target->fields),
        },
    };
    struct buf record = {0};
    const struct meta meta = describe_meta(build, result, arena);
    meta_encode(&meta, &record);
    content.section[SECTION_META] = settle(arena, &record);
    record_add(&record, "log",
               (struct span){buf_text(&result->product.log), result->product.log.size < MAX_LOG_SIZE
                                                                 ? result->product.log.size
                                                                 : MAX_LOG_SIZE});
    record_add(&record, "output", buf_span(&result->product.output));
    if (result->product.told_options.size)
        record_add(&record, "options", buf_span(&result->product.told_options));
    content.section[SECTION_LOG] = settle(arena, &record);
    describe_includes(&record, &build->plan->scan);
    content.section[SECTION_INCLUDES] = settle(arena, &record);
    if (settings_on(&build->cache->settings, SETTING_KEEP_SOURCE) &&
        result->cause.reason != REASON_LIMIT) {
        content.section[SECTION_SOURCE] = build->plan->recipe.source;
        describe_headers(&record, &build->plan->scan);
        content.section[SECTION_HEADERS] = settle(arena, &record);
        recipe_write_extras(&record, &build->plan->recipe);
        content.section[SECTION_RECIPE] = settle(arena, &record);
    }
    arena->failed |= result->product.log.failed || result->product.kernels.failed ||
                     result->product.local_sizes.failed || result->product.assumes.failed;
    return content;
}
