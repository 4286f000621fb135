#include "key/macros.h"

#include "base/limits.h"
#include "key/lexer.h"

struct definition {
    struct span text; /* after the name */
    token_list parameters;
    token_list body;
    bool takes_arguments;
    bool variadic;
};

struct macro {
    VEC(struct definition) definitions;
    size_t parsed; /* definitions before this one are parsed, and distinct */
    size_t choice; /* an index; one past the last means undefined */
    bool chosen;
    bool active; /* being expanded */
};

struct expander {
    struct macros *macros;
    struct arena scratch;        /* emptied after each choice */
    VEC(struct macro *) choices; /* in the order in which they were first needed */
    struct cause *cause;
    size_t depth;
    bool stopped; /* `cause` is set */
};

typedef VEC(token_list) argument_list;

/* Names that compilers define by themselves, with values that select a version or a feature. */
static const char *const driver_macros[] = {
    "__*",     "cl_khr_*",     "cl_ext_*", "cl_intel_*", "cl_amd_*",
    "cl_nv_*", "CL_VERSION_*", "CLK_*",    NULL,
};

bool macro_may_be_built_in(struct span name)
{
    static const char *const standard[] = {
        "_*",       "ATOMIC_*",     "CHAR_*",    "CL_*",     "CLK_*",   "DBL_*",  "FLT_*",
        "FP_*",     "HALF_*",       "HUGE_VAL*", "INFINITY", "INT_*",   "LONG_*", "M_*",
        "MAXFLOAT", "MAX_WORK_DIM", "NAN",       "NULL",     "SCHAR_*", "SHRT_*", "UCHAR_*",
        "UINT_*",   "ULONG_*",      "USHRT_*",   NULL,
    };
    /* Any built-in function, type or extension may be a macro, and their names have small letters.
     */
    return span_has_any(name, "abcdefghijklmnopqrstuvwxyz") || span_matches(name, standard);
}

bool macros_hold(const struct macros *macros, struct span name)
{
    return map_get(&macros->by_name, name) != NULL;
}

void macros_define(struct macros *macros, struct span text)
{
    const struct span name = lex_word(text.data, span_end(text));
    struct macro *macro = map_get(&macros->by_name, name);
    if (!macro) {
        macro = arena_alloc(macros->arena, sizeof *macro);
        if (!macro || !map_put(&macros->by_name, macros->arena, name, macro))
            return;
    }
    VEC_PUSH(macros->arena, &macro->definitions,
             (struct definition){.text = span_after(text, name.size)});
}

/* Returns how many bytes it has read. */
static size_t parse_definition(struct definition *definition, struct arena *arena)
{
    token_list *body = &definition->body;
    const size_t size = tokens_read(body, arena, definition->text);
    definition->text.size =
        body->count ? (size_t)(span_end(body->at[body->count - 1].text) - definition->text.data)
                    : 0;
    definition->takes_arguments = span_starts(definition->text, "(");
    if (!definition->takes_arguments)
        return size;

    size_t i = 1;
    for (; i < body->count && !token_is(&body->at[i], ")"); i++) {
        struct token token = body->at[i];
        definition->variadic = token_is(&token, "...");
        if (definition->variadic && body->at[i - 1].kind != TOKEN_NAME)
            token = (struct token){.text = span_of("__VA_ARGS__"), .kind = TOKEN_NAME};
        if (token.kind == TOKEN_NAME)
            VEC_PUSH(arena, &definition->parameters, token);
    }
    const size_t skipped = i < body->count ? i + 1 : body->count;
    *body = (token_list){body->at + skipped, body->count - skipped, 0};
    return size;
}

static bool spend(struct expander *expander, size_t steps)
{
    expander->macros->steps += steps;
    if (expander->stopped)
        return false;
    if (expander->scratch.failed || expander->macros->arena->failed)
        because_memory(expander->cause);
    else if (expander->macros->steps > MAX_MACRO_STEPS)
        because(expander->cause, REASON_LIMIT, "takes more than %d steps to expand",
                MAX_MACRO_STEPS);
    else if (expander->depth > MAX_MACRO_DEPTH)
        because(expander->cause, REASON_LIMIT, "nests macro calls more than %d deep",
                MAX_MACRO_DEPTH);
    else
        return true;
    expander->stopped = true;
    return false;
}

static void parse_new_definitions(struct expander *expander, struct macro *macro)
{
    const size_t count = macro->definitions.count;
    for (size_t next = macro->parsed; next < count; next++) {
        struct definition definition = macro->definitions.at[next];
        const size_t size = parse_definition(&definition, expander->macros->arena);
        size_t same = 0;
        while (same < macro->parsed &&
               !span_equal(macro->definitions.at[same].text, definition.text))
            same++;
        if (!spend(expander, same + definition.body.count + size / 64))
            return;
        if (same == macro->parsed)
            macro->definitions.at[macro->parsed++] = definition;
    }
    macro->definitions.count = macro->parsed;
}

/* The macro's definition under the present choice, or NULL. */
static const struct definition *choose(struct expander *expander, struct macro *macro)
{
    if (!macro->chosen) {
        parse_new_definitions(expander, macro);
        macro->choice = 0;
        macro->chosen = VEC_PUSH(expander->macros->arena, &expander->choices, macro);
    }
    return macro->choice < macro->parsed ? &macro->definitions.at[macro->choice] : NULL;
}

/* Steps to the next combination, like an odometer. False after the last. */
static bool next_choice(struct expander *expander)
{
    for (; expander->choices.count; expander->choices.count--) {
        struct macro *macro = expander->choices.at[expander->choices.count - 1];
        if (!expander->stopped && macro->choice++ < macro->parsed)
            return true;
        macro->chosen = false;
    }
    return false;
}

static void add_token(struct expander *expander, token_list *list, struct token token)
{
    if (spend(expander, 1))
        VEC_PUSH(&expander->scratch, list, token);
}

static void add_reversed(struct expander *expander, token_list *stack, const token_list *tokens)
{
    for (size_t i = tokens->count; i-- > 0;)
        add_token(expander, stack, tokens->at[i]);
}

static struct macro *find_macro(const struct expander *expander, struct span name)
{
    return map_get(&expander->macros->by_name, name);
}

/* The input is a stack, its next token on top. NULL when it is empty. */
static struct token *peek(const struct expander *expander, token_list *stack)
{
    for (; stack->count; stack->count--) {
        struct token *token = &stack->at[stack->count - 1];
        struct macro *macro =
            token->kind == TOKEN_LITERAL ? NULL : find_macro(expander, token->text);
        if (token->kind != TOKEN_MACRO_END) {
            token->painted |= macro && macro->active;
            return token;
        }
        if (macro)
            macro->active = false;
    }
    return NULL;
}

/* Takes "(a, b)" off the stack. False when the parenthesis never closes. */
static bool take_arguments(struct expander *expander, token_list *stack,
                           const struct definition *definition, argument_list *arguments)
{
    token_list argument = {0};
    size_t open = 1;
    stack->count--;
    for (const struct token *token; (token = peek(expander, stack));) {
        stack->count--;
        open += token_is(token, "(");
        open -= token_is(token, ")");
        const bool in_rest =
            definition->variadic && arguments->count + 1 >= definition->parameters.count;
        if (open > 1 || (open == 1 && (in_rest || !token_is(token, ",")))) {
            add_token(expander, &argument, *token);
            continue;
        }
        VEC_PUSH(&expander->scratch, arguments, argument);
        argument = (token_list){0};
        if (open == 0)
            return true;
    }
    return false;
}

/* The argument that `token` stands for, or NULL if it is no parameter. */
static const token_list *argument_for(const struct definition *definition,
                                      const argument_list *arguments, const struct token *token)
{
    static const token_list nothing = {0};
    for (size_t i = 0; i < definition->parameters.count; i++)
        if (span_equal(definition->parameters.at[i].text, token->text))
            return i < arguments->count ? &arguments->at[i] : &nothing;
    return NULL;
}

static bool is_paste(const token_list *body, size_t i)
{
    return i < body->count && (token_is(&body->at[i], "##") || token_is(&body->at[i], "%:%:"));
}

static struct token stringify(struct expander *expander, const token_list *argument)
{
    const struct span text = tokens_spell(argument->at, argument->count, &expander->scratch, true);
    spend(expander, text.size);
    /* `painted` has no other meaning for a literal: here it says that the text was built. */
    return (struct token){span_of(arena_printf(&expander->scratch, "\"%s\"", text.data)),
                          TOKEN_LITERAL, false, true};
}

static void paste(struct expander *expander, struct token *left, const struct token *right)
{
    if (!spend(expander, left->text.size + right->text.size))
        return;
    left->text = span_of(
        arena_printf(&expander->scratch, "%.*s%.*s", SPAN_ARG(left->text), SPAN_ARG(right->text)));
    left->painted = false;
}

static token_list expand_tokens(struct expander *expander, const token_list *input);

/* What body token `*i` turns into, before pasting. Steps over the operand of '#'. */
static token_list replacement_of(struct expander *expander, const struct definition *definition,
                                 const argument_list *arguments, size_t *i)
{
    const token_list *body = &definition->body;
    const struct token *token = &body->at[*i];
    const token_list *argument = argument_for(definition, arguments, token);
    if (argument)
        return is_paste(body, *i - 1) || is_paste(body, *i + 1) ? *argument
                                                                : expand_tokens(expander, argument);

    token_list single = {0};
    if ((token_is(token, "#") || token_is(token, "%:")) && *i + 1 < body->count)
        argument = argument_for(definition, arguments, token + 1);
    *i += argument != NULL;
    add_token(expander, &single, argument ? stringify(expander, argument) : *token);
    return single;
}

static token_list substitute(struct expander *expander, const struct definition *definition,
                             const argument_list *arguments)
{
    const token_list *body = &definition->body;
    token_list result = {0};
    bool have_left = false; /* the left operand of a "##" that may follow is not empty */
    for (size_t i = 0; i < body->count; i++) {
        if (is_paste(body, i))
            continue;
        const bool pasting = is_paste(body, i - 1) && have_left && result.count;
        const bool spaced = body->at[i].spaced && !is_paste(body, i - 1);
        const token_list part = replacement_of(expander, definition, arguments, &i);
        for (size_t j = 0; j < part.count; j++) {
            struct token token = part.at[j];
            token.spaced = j ? token.spaced : spaced;
            if (j == 0 && pasting)
                paste(expander, &result.at[result.count - 1], &token);
            else
                add_token(expander, &result, token);
        }
        have_left = pasting || part.count > 0;
    }
    return result;
}

/* Replaces the call of `name`, if it is one, by its body on the stack. */
static bool call(struct expander *expander, token_list *stack, struct token name)
{
    struct macro *macro = find_macro(expander, name.text);
    const struct definition *definition = macro ? choose(expander, macro) : NULL;
    if (!definition) {
        if (span_matches(name.text, driver_macros) && spend(expander, 0))
            expander->stopped =
                !because(expander->cause, REASON_COMPUTED_INCLUDE,
                         "depends on %.*s, which the driver may define", SPAN_ARG(name.text));
        return false;
    }

    argument_list arguments = {0};
    if (definition->takes_arguments) {
        const struct token *next = peek(expander, stack);
        if (!next || !token_is(next, "(") ||
            !take_arguments(expander, stack, definition, &arguments))
            return false;
    }
    const token_list body = substitute(expander, definition, &arguments);
    if (body.count)
        body.at[0].spaced = name.spaced;
    add_token(expander, stack, (struct token){.text = name.text, .kind = TOKEN_MACRO_END});
    add_reversed(expander, stack, &body);
    macro->active = true;
    return true;
}

static token_list expand_tokens(struct expander *expander, const token_list *input)
{
    token_list stack = {0};
    token_list output = {0};
    expander->depth++;
    add_reversed(expander, &stack, input);
    for (const struct token *top; spend(expander, 1) && (top = peek(expander, &stack));) {
        const struct token token = *top;
        stack.count--;
        if (token.kind != TOKEN_NAME || token.painted || !call(expander, &stack, token))
            add_token(expander, &output, token);
    }
    expander->depth--;
    return output;
}

/* Under a choice that gives no name the include is an error, if it is reached at all. */
static bool read_name(struct expander *expander, const token_list *tokens, struct header_name *name)
{
    if (tokens->count == 0)
        return false;
    const struct token *first = &tokens->at[0];
    if (first->kind == TOKEN_LITERAL && span_starts(first->text, "\"") && first->text.size > 2) {
        *name = (struct header_name){
            {first->text.data + 1, first->text.size - 2}, FORM_QUOTED, first->painted};
        return true;
    }
    size_t close = 1;
    while (close < tokens->count && !token_is(&tokens->at[close], ">"))
        close++;
    if (!token_is(first, "<") || close == tokens->count)
        return false;
    *name = (struct header_name){tokens_spell(first + 1, close - 1, &expander->scratch, false),
                                 FORM_ANGLED, true};
    return true;
}

static void add_name(struct expander *expander, header_names *names, struct header_name name)
{
    struct arena *arena = expander->macros->arena;
    spend(expander, names->count);
    VEC_EACH(known, names)
        if (known->form == name.form && span_equal(known->name, name.name))
            return;
    name.name = span_of(arena_copy(arena, name.name));
    VEC_PUSH(arena, names, name);
}

/* The operand of __has_include ends at the parenthesis that closes the call. */
static void cut_at_unmatched_parenthesis(token_list *tokens)
{
    size_t open = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        open += token_is(&tokens->at[i], "(");
        if (token_is(&tokens->at[i], ")") && open-- == 0)
            tokens->count = i;
    }
}

bool macros_expand(struct macros *macros, struct span operand, header_names *names,
                   struct cause *cause)
{
    struct expander expander = {.macros = macros, .cause = cause};
    token_list input = {0};
    const size_t size = tokens_read(&input, macros->arena, operand);
    if (!spend(&expander, input.count + size / 64))
        return false;
    cut_at_unmatched_parenthesis(&input);
    do {
        const token_list output = expand_tokens(&expander, &input);
        struct header_name name;
        if (spend(&expander, 0) && read_name(&expander, &output, &name))
            add_name(&expander, names, name);
        spend(&expander, 0);
        arena_free(&expander.scratch);
    } while (next_choice(&expander));
    return !expander.stopped;
}
