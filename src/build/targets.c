#include "build/targets.h"

#include "base/record.h"
#include "base/words.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "os/cpu.h"
#include "pool/pool.h"
#include "vendor/registry.h"

enum {
    MOST_SUGGESTIONS = 4
};

/* The number of letters to add, drop or change. */
static size_t edit_distance(struct span a, struct span b)
{
    size_t *row = tool_alloc((b.size + 1) * sizeof *row);
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            const size_t changed = diagonal + (to_lower(a.data[i]) != b.data[j]);
            const size_t shifted = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = changed < shifted ? changed : shifted;
        }
    }
    return row[b.size];
}

/* People also leave the family out, or name a card. */
static size_t distance_to(const char *typed, const struct architecture *architecture)
{
    const char *colon = strchr(typed, ':');
    const char *part = colon ? colon + 1 : typed;
    const bool is_held =
        strlen(part) > 2 && (span_holds_any_case(span_of(architecture->name), part) ||
                             span_holds_any_case(span_of(architecture->cards), part));
    return is_held ? 0 : edit_distance(span_of(typed), span_of(architecture->name));
}

static _Noreturn void die_unknown(const char *typed)
{
    const char *nearest = "";
    size_t least = SIZE_MAX;
    size_t count = 0;
    for (const struct family *const *family = all_families; *family; family++) {
        for (const struct architecture *each = (*family)->architectures; each->name; each++) {
            const size_t distance = distance_to(typed, each);
            count = distance < least ? 0 : count;
            least = distance < least ? distance : least;
            if (distance == least && ++count <= MOST_SUGGESTIONS)
                nearest = count == 1 ? each->name : tool_printf("%s, %s", nearest, each->name);
        }
    }
    die(EXIT_USAGE, "unknown target '%s'; nearest to it: %s (see 'clcc targets')", typed, nearest);
}

/* Turns "Radeon RX 6800 XT" into "rx6800". */
static struct span model_of(const char *card)
{
    struct buf letters = {0};
    for (; *card; card++)
        if (is_letter(*card) || is_digit(*card))
            buf_add_char(&letters, to_lower(*card));
    struct span model = tool_keep(&letters);
    for (const char *const *brand =
             NAME_LIST("radeon", "instinct", "arc", "geforce", "tesla", "ai", "pro");
         *brand; brand++)
        model = span_starts(model, *brand) ? span_after(model, strlen(*brand)) : model;
    for (const char *const *grade = NAME_LIST("super", "ti", "xtx", "xt", "gre"); *grade; grade++)
        model.size -= span_ends(model, *grade) ? strlen(*grade) : 0;
    return model;
}

/* The name is an architecture's, or a family's and a card's, as in amd:rx6800. */
static struct family_member find_member(const char *name)
{
    const struct span prefix = span_first(span_of(name), span_until(name, ':').size + 1);
    const struct span model = model_of(span_end(prefix));
    for (const struct family *const *family = all_families; *family; family++)
        for (const struct architecture *each = (*family)->architectures; each->name; each++)
            if (model.size && span_equal(span_first(span_of(each->name), prefix.size), prefix) &&
                words_hold(span_of(each->models), model))
                return (struct family_member){*family, each};
    return family_find(name);
}

static void add_member(possible_targets *targets, struct family_member member, const char *group)
{
    VEC_EACH(known, targets) {
        if (strcmp(known->member.architecture->name, member.architecture->name) == 0) {
            known->group = group ? known->group : NULL;
            return;
        }
    }
    TOOL_PUSH(targets, (struct possible_target){.member = member, .group = group});
}

/* Returns false unless the name is a family's with ":all". */
static bool add_group(possible_targets *targets, const char *name)
{
    const struct span prefix = span_until(name, ':');
    if (strcmp(span_end(prefix), ":all") != 0)
        return false;
    for (const struct family *const *family = all_families; *family; family++) {
        if (!span_equal(span_until((*family)->architectures->name, ':'), prefix))
            continue;
        for (const struct architecture *each = (*family)->architectures; each->name; each++)
            add_member(targets, (struct family_member){*family, each}, name);
        return true;
    }
    return false;
}

void targets_take(possible_targets *targets, const char *names)
{
    struct span rest = span_of(names);
    if (span_trim(rest).size == 0)
        die_usage("--target needs a name (see 'clcc targets')");
    for (struct span piece; span_split(&rest, ',', &piece);) {
        const char *name = arena_copy(&tool.arena, span_trim(piece));
        const struct family_member member = find_member(name);
        if (member.family)
            add_member(targets, member, NULL);
        else if (!add_group(targets, name))
            die_unknown(name);
    }
}

static struct span variables_of(struct family_member member)
{
    struct buf variables = {0};
    /* Two copies of LLVM in one process may abort it. A child runs only steps that have its very
     * environment, so this keeps each such compiler apart from the others, and from the drivers. */
    if (member.family->compiler)
        environment_add(&variables, "CLCC_RUN_COMPILER", member.family->vendor);
    if (member.family->variable)
        environment_add(&variables, member.family->variable, member.architecture->setting);
    return tool_keep(&variables);
}

static void take_answer(struct possible_target *target, const struct pool_step *step)
{
    struct step_reply reply = {0};
    struct entry_state state = {0};
    if (step->accident.reason != REASON_NONE) {
        fail(&target->why_not, FAULT_SYSTEM, "%s", step->accident.text);
        return;
    }
    message_read_reply(buf_span(&step->message), &reply, &state);
    target->why_not = reply.fault;
    if (reply.fault.fault == FAULT_NONE) {
        struct device *device =
            device_stand_in(buf_span(&state.target), target->member.family->vendor, NULL);
        device->variables = variables_of(target->member);
        target->device = device;
    }
    entry_state_free(&state);
}

/* Code that a variable has changed is not what the architecture's devices would make. */
static bool is_undisturbed(struct possible_target *target)
{
    struct buf record = {0};
    target_write_variables(&record, vendor_named(target->member.family->vendor), true);
    const char *variable = record_text(tool_keep(&record), "variable");
    return !*variable ||
           fail(&target->why_not, FAULT_INVALID, "%.*s is set, which changes the code",
                SPAN_ARG(span_until(variable, '=')));
}

void targets_examine(possible_targets *targets)
{
    struct pool pool = {.size = cpu_usable_count()};
    VEC_EACH(target, targets) {
        if (!is_undisturbed(target))
            continue;
        struct pool_step *step = tool_alloc(sizeof *step);
        step->owner = target;
        step->environment =
            device_environment(&(struct device){.variables = variables_of(target->member)});
        message_write_request(
            &step->message,
            &(struct step_request){STEP_DESCRIBE, .device = target->member.architecture->name},
            &(struct entry_state){0});
        pool_submit(&pool, step);
    }
    for (struct pool_step *step; (step = pool_wait(&pool));) {
        take_answer(step->owner, step);
        buf_free(&step->message);
    }
}

const char *target_cure(const struct possible_target *target)
{
    const struct family *family = target->member.family;
    return target->why_not.fault == FAULT_ABSENT    ? family->needs
           : target->why_not.fault == FAULT_TOO_NEW ? family->needs_newer
                                                    : NULL;
}

const char *target_obstacle(const struct possible_target *target)
{
    const char *cure = target_cure(target);
    return tool_printf("%s%s%s", target->why_not.text, cure ? "; " : "", cure ? cure : "");
}

bool target_is_passed_over(const possible_targets *targets, const struct possible_target *target)
{
    if (!target->group || target->device || target->why_not.fault == FAULT_SYSTEM)
        return false;
    VEC_EACH(other, targets)
        if (other->member.family == target->member.family && other->device)
            return true;
    return false;
}

void targets_choose(possible_targets *targets, device_choice *devices)
{
    targets_examine(targets);
    VEC_EACH(target, targets) {
        if (target_is_passed_over(targets, target))
            continue;
        if (!target->device)
            die(EXIT_ENVIRONMENT, "cannot build for %s: %s",
                target->group ? target->group : target->member.architecture->name,
                target_obstacle(target));
        TOOL_PUSH(devices, target->device);
    }
}
