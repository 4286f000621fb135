#include "key/liveness.h"

#include "key/splice.h"
#include "os/search.h"

struct live_file {
    bool is_reached;
    struct live_text live;
    struct span with_trigraphs; /* the other reading of a text that has any; else empty */
};

static void reach(struct liveness *liveness, const struct scan_node *node,
                  const struct definers *definers)
{
    struct live_file *file = &liveness->files[node->index];
    if (node->use != USE_SOURCE || file->is_reached)
        return;
    file->is_reached = VEC_PUSH(&liveness->arena, &liveness->reached, node);
    const struct header *header = node->header;
    const struct span replaced = splice_trigraphs(header->text, &liveness->arena);
    file->with_trigraphs = span_of("");
    if (replaced.data == header->text.data) {
        file->live = live_text_of(header->lexed.spliced, definers, &liveness->arena);
    } else {
        file->live = (struct live_text){header->lexed.spliced, 0};
        file->with_trigraphs = splice_lines(replaced, &liveness->arena);
    }
}

void liveness_find(struct liveness *liveness, const struct scan *scan,
                   const struct definers *definers)
{
    liveness->scan = scan;
    liveness->files = arena_alloc(&liveness->arena, scan->nodes.count * sizeof *liveness->files);
    if (!liveness->files)
        return;
    reach(liveness, scan->nodes.at[0], definers);
    for (size_t i = 0; i < liveness->reached.count; i++) {
        const struct scan_node *node = liveness->reached.at[i];
        VEC_EACH(edge, &node->edges) {
            if (!liveness_reaches(liveness, node, edge->directive))
                continue;
            VEC_EACH(candidate, &edge->candidates)
                reach(liveness, candidate->node, definers);
        }
    }
}

bool liveness_reaches(const struct liveness *liveness, const struct scan_node *node,
                      const struct directive *directive)
{
    if (!liveness->files)
        return true;
    const struct live_file *file = &liveness->files[node->index];
    /* The directive may come from an option, or from the text's other reading. */
    if (!file->is_reached || directive->text != node->header->lexed.spliced.data)
        return file->is_reached;
    /* A name in quotes may itself start with a space. */
    const size_t offset =
        (size_t)(directive->operand.data - directive->text) - (directive->form != FORM_COMPUTED);
    return offset >= file->live.understood || file->live.text.data[offset] != ' ';
}

static const struct macro_use *names_in_use(struct liveness *liveness)
{
    const struct options *options = liveness->scan->input.options;
    struct macro_use *use = &liveness->use;
    if (use->arena)
        return use;
    use->arena = &liveness->arena;
    VEC_EACH(item, &options->items) {
        if (item->kind == OPTION_FOLDER)
            continue;
        macro_use_add_names(use, item->typed);
        macro_use_add_names(use, span_of(item->value));
    }
    VEC_EACH(node, &liveness->reached) {
        macro_use_add_file(use, liveness->files[(*node)->index].live);
        macro_use_add_names(use, liveness->files[(*node)->index].with_trigraphs);
    }
    liveness->is_settled = macro_use_settle(use, options->dialect.macros);
    return use;
}

const char *liveness_pasted_name(struct liveness *liveness, const char *const *names)
{
    const struct macro_use *use = names_in_use(liveness);
    for (; *names; names++)
        if (!liveness->is_settled || macro_can_be_pasted(use, span_of(*names)))
            return *names;
    return NULL;
}

const char *liveness_time_macro(struct liveness *liveness, const struct scan_node **user)
{
    const struct macro_use *use = names_in_use(liveness);
    const char *found = NULL;
    *user = liveness->scan->nodes.at[0];
    for (const char *const *name = lex_time_macros; *name; name++) {
        if (liveness->is_settled && !macro_is_in_use(use, span_of(*name)))
            continue;
        found = found ? found : *name;
        VEC_EACH(node, &liveness->reached) {
            if (search_bytes(liveness->files[(*node)->index].live.text, span_of(*name))) {
                *user = *node;
                return *name;
            }
        }
    }
    return found;
}

void liveness_free(struct liveness *liveness)
{
    arena_free(&liveness->arena);
    *liveness = (struct liveness){0};
}
