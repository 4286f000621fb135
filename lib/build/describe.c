#include "build/describe.h"

#include <errno.h>

#include "base/record.h"
#include "driver/kernels.h"

struct meta describe_meta(const struct build *build, const struct result *result,
                          struct arena *arena)
{
    const struct target *target = result->target;

    return (struct meta){
        .name = build->recipe.file ? build->recipe.file : "",
        .directory = build->directory,
        .options = build->recipe.options ? build->recipe.options : "",
        .application = program_invocation_short_name,
        .door = build->recipe.door,
        .source = arena_copy(arena, span_of(digest_hex(build->scan.source.digest).text)),
        .target = arena_copy(arena, span_of(digest_hex(target->digest).text)),
        .vendor = target->vendor->name,
        .platform = target->platform_name,
        .device = target->device_name,
        .driver = target->driver_version,
        .local_sizes = buf_text(&result->local_sizes),
        .reason = reason_name(result->cause.reason),
        .detail = result->cause.text,
        .created_ns = build->time_ns,
        .compile_ns = result->compile_ns,
        .finish_ns = result->finish_ns,
        .kernels = kernels_summarize(buf_span(&result->kernels), NULL),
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
