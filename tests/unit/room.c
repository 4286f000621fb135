/* How many contexts a pool starts and keeps on a GPU, with more processors than the tests have. */
#include "pool/pool.h"

#include "cli/tool.h"
#include "os/clock.h"
#include "support.h"

enum {
    PROCESSORS = 16,
    SMALL = 500, /* bytes of source */
    MOST_STEPS = 240,
};

static struct pool_step steps[MOST_STEPS];
static struct child children[PROCESSORS];
static size_t fitting_contexts;

static size_t count_contexts(cl_device_id device)
{
    (void)device;
    return fitting_contexts;
}

static struct pool pool_of(size_t count, size_t first_size)
{
    for (size_t i = 0; i < count; i++)
        steps[i] = (struct pool_step){.message.size = i == 0 ? first_size : SMALL,
                                      .count_contexts = count_contexts,
                                      .next = i + 1 < count ? &steps[i + 1] : NULL};
    fitting_contexts = 64;
    tool.has_jobs = false;
    return (struct pool){.size = PROCESSORS, .first = steps, .children.at = children};
}

/* Starts children for as long as there is room, and returns their number. Each has taken its
 * memory already, so that the machine's does not count. */
static size_t fill(struct pool *pool)
{
    while (pool->first && room_for_child(pool, pool->first)) {
        children[pool->children.count++] = (struct child){.process.id = 1,
                                                          .step = pool->first,
                                                          .started_ns = clock_ns(),
                                                          .memory = UINT64_MAX,
                                                          .has_context = true};
        pool->first = pool->first->next;
    }
    return pool->children.count;
}

static void more_work_pays_for_more_contexts(void **state)
{
    (void)state;
    const size_t rows[][2] = {{1, 1}, {2, 2}, {10, 4}, {60, 10}, {240, PROCESSORS}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct pool pool = pool_of(rows[i][0], SMALL);
        assert_int_equal(fill(&pool), rows[i][1]);
    }
}

static void the_gpus_memory_bounds_them_unless_jobs_are_given(void **state)
{
    (void)state;
    struct pool pool = pool_of(240, SMALL);
    fitting_contexts = 3;
    assert_int_equal(fill(&pool), 3);
    tool.has_jobs = true;
    assert_int_equal(fill(&pool), PROCESSORS);
}

static void none_is_started_that_would_only_wait_for_the_largest_program(void **state)
{
    (void)state;
    struct pool pool = pool_of(240, 400000);
    assert_int_equal(fill(&pool), 4);
    children[0].step = &steps[1]; /* it was quick after all */
    assert_int_equal(fill(&pool), PROCESSORS);
}

static void they_start_in_turn(void **state)
{
    (void)state;
    struct pool pool = pool_of(240, SMALL);
    pool.context_started_ns = clock_ns() + 3600 * NS_PER_SECOND;
    assert_int_equal(fill(&pool), 1);
}

static void they_end_as_the_work_runs_out(void **state)
{
    (void)state;
    struct pool pool = pool_of(240, SMALL);
    fill(&pool);
    assert_false(room_has_spare_context(&pool));
    pool.first = &steps[MOST_STEPS - 2];
    assert_true(room_has_spare_context(&pool));
    /* Under -j, a new child would take the place at once. */
    tool.has_jobs = true;
    assert_false(room_has_spare_context(&pool));
    pool.first = NULL;
    assert_true(room_has_spare_context(&pool));
    pool.children.count = 1;
    assert_false(room_has_spare_context(&pool));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_work_pays_for_more_contexts),
        cmocka_unit_test(the_gpus_memory_bounds_them_unless_jobs_are_given),
        cmocka_unit_test(none_is_started_that_would_only_wait_for_the_largest_program),
        cmocka_unit_test(they_start_in_turn),
        cmocka_unit_test(they_end_as_the_work_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
