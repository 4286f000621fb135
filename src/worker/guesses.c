#include "worker/guesses.h"

#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/build.h"
#include "os/folder.h"

enum {
    MOST_RECORDS = 2048, /* the ones that were used last */
    MOST_WRONG = 3,
    MOST_UNUSED = 32, /* and one more for each right guess */
    MOST_LEFT = 8
};

static recording read_recording(const struct meta *job)
{
    stored_list *all = tool_alloc(sizeof *all);
    stored_list *chosen = tool_alloc(sizeof *chosen);
    catalog_read_all("", all);
    VEC_EACH(stored, all)
        if (strcmp(stored->meta.application, job->application) == 0 &&
            strcmp(stored->meta.target, job->target) != 0)
            TOOL_PUSH(chosen, *stored);
    catalog_sort_by_use(chosen);
    if (chosen->count > MOST_RECORDS)
        chosen->count = MOST_RECORDS;
    return recording_read(chosen, all, HEADERS_PRESENT);
}

/* Sets the key and the state. It returns false for a program that cannot be cached here. */
static bool plan_guess(struct guess *guess, const struct target *target)
{
    const struct replay *replay = &guess->replay;
    struct placement placement = {0};
    struct build build = {0};
    struct error unused;
    const bool has_key =
        placement_make(&placement, replay->program, replay->headers, replay->directory, &unused) &&
        folder_enter(placement.directory) &&
        build_plan(&build, &(struct build_request){tool_cache(), placement.recipe,
                                                   .target = target}) == CL_SUCCESS &&
        build.uncached.reason == REASON_NONE;
    if (has_key) {
        guess->key = build.results.at[0]->key;
        guess->state = build_find(&build, FIND_HERE) ? GUESS_CLOSED : GUESS_OPEN;
    }
    folder_enter("/");
    build_free(&build);
    placement_free(&placement);
    return has_key;
}

struct guesses guesses_read(const struct meta *job, const struct target *target)
{
    struct guesses guesses = {.left_to_application = 1};
    const recording programs = read_recording(job);
    VEC_EACH(program, &programs) {
        struct guess *guess = tool_alloc(sizeof *guess);
        *guess = (struct guess){{*program, HEADERS_PRESENT, *job->directory ? job->directory : NULL,
                                 .cause = "the look-ahead"},
                                .position = guesses.all.count};
        if (!plan_guess(guess, target) || map_get(&guesses.by_key, digest_span(&guess->key)))
            continue;
        need_memory(map_put(&guesses.by_key, &tool.arena, digest_span(&guess->key), guess));
        TOOL_PUSH(&guesses.all, guess);
    }
    return guesses;
}

void guesses_see(struct guesses *guesses, struct digest key, bool is_miss)
{
    struct guess *guess = map_get(&guesses->by_key, digest_span(&key));
    if (!guess) {
        guesses->wrong += is_miss;
        return;
    }
    guesses->wrong = 0;
    guesses->next_position = guess->position + 1;
    if (guess->was_asked_for)
        return;
    guess->was_asked_for = true;
    guesses->right++;
    guesses->unused -= guess->was_started;
    if (guess->state == GUESS_OPEN)
        guess->state = GUESS_CLOSED;
    /* The application has caught up, so the children must start further ahead of it. */
    if (guess->state == GUESS_RUNNING && is_miss && guesses->left_to_application < MOST_LEFT)
        guesses->left_to_application++;
}

bool guesses_are_useful(const struct guesses *guesses)
{
    bool has_work = false;
    VEC_EACH(guess, &guesses->all)
        has_work |= (*guess)->state != GUESS_CLOSED;
    return has_work && guesses->wrong < MOST_WRONG;
}

/* The application would have to wait for a program that is started just before it is needed. So it
 * builds the very next ones itself, while the children work on those after them. When there are no
 * others, the children take those too, and last of all the ones that the application has skipped.
 */
static struct guess *choose(const struct guesses *guesses)
{
    struct guess *choice = NULL;
    size_t passed_over = 0;
    VEC_EACH(each, &guesses->all) {
        if ((*each)->state != GUESS_OPEN)
            continue;
        const bool is_ahead = (*each)->position >= guesses->next_position;
        if (is_ahead || !choice)
            choice = *each;
        if (is_ahead && passed_over++ == guesses->left_to_application)
            break;
    }
    return choice;
}

struct guess *guesses_take(struct guesses *guesses)
{
    const bool has_credit = guesses->right > 0 && guesses->unused < MOST_UNUSED + guesses->right;
    struct guess *guess = has_credit ? choose(guesses) : NULL;
    if (guess) {
        guess->state = GUESS_RUNNING;
        guess->was_started = true;
        guesses->unused++;
    }
    return guess;
}
