#include "layer/tracking.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "flow/build.h"
#include "os/thread.h"

enum {
    BUCKET_BITS = 12,
    RECENT_LAUNCHES = 4
};

struct table {
    struct link *buckets[1 << BUCKET_BITS];
};

struct kernel {
    struct link link;
    struct program *program;
    struct twin *twin;
    unsigned references;
    unsigned launches;
    struct launch recent[RECENT_LAUNCHES];
};

static struct mutex lock;
static struct condition build_ended;
static struct table programs;
static struct table kernels;
static atomic_bool any_watched;

/* Where the handle is linked, or where it would be. */
static struct link **find_link(struct table *table, const void *handle)
{
    const uint64_t mixed = (uint64_t)(uintptr_t)handle * UINT64_C(0x9E3779B97F4A7C15);
    struct link **place = &table->buckets[mixed >> (64 - BUCKET_BITS)];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

static void insert(struct table *table, struct link *link, const void *handle)
{
    struct link **place = find_link(table, handle);
    *link = (struct link){handle, *place};
    *place = link;
}

/* Under the lock. */
static struct pin take_pin(struct program *program, struct twin *twin)
{
    if (!program)
        return (struct pin){0};
    program->pins++;
    if (twin)
        twin->users++;
    return (struct pin){program, twin, program->kernels > 0, program->references};
}

/* Under the lock. Gives the twin if nobody uses it any more, for free_twin. */
static struct twin *drop_user(struct twin *twin)
{
    return twin && --twin->users == 0 ? twin : NULL;
}

void free_twin(struct twin *twin)
{
    if (!twin)
        return;
    program_release(twin->program);
    program_release(twin->object);
    build_free(&twin->build);
    cache_close(&twin->cache);
    arena_free(&twin->arena);
    arena_free(&twin->noted_arena);
    free(twin);
}

bool track_program(cl_program handle, cl_context context, struct buf *source)
{
    struct program *program = malloc(sizeof *program);
    if (!program)
        return false;
    *program =
        (struct program){.handle = handle, .context = context, .source = *source, .references = 1};
    *source = (struct buf){0};
    mutex_lock(&lock);
    insert(&programs, &program->link, handle);
    mutex_unlock(&lock);
    return true;
}

/* Under the lock. */
static struct twin *serving_twin(const struct program *program)
{
    return program && program->twin && program->twin->serves ? program->twin : NULL;
}

struct pin pin_program(cl_program handle)
{
    mutex_lock(&lock);
    struct program *program = (struct program *)*find_link(&programs, handle);
    const struct pin pin = take_pin(program, serving_twin(program));
    mutex_unlock(&lock);
    return pin;
}

struct pin pin_maker(cl_program handle)
{
    mutex_lock(&lock);
    struct program *program = (struct program *)*find_link(&programs, handle);
    const struct pin pin = take_pin(program, program ? program->twin : NULL);
    mutex_unlock(&lock);
    return pin;
}

struct pin pin_kernel(cl_kernel handle)
{
    return count_kernel_reference(handle, 0);
}

void unpin(struct pin *pin)
{
    struct program *program = pin->program;
    if (!program)
        return;
    mutex_lock(&lock);
    struct twin *pinned = drop_user(pin->twin);
    const bool unused = --program->pins == 0 && program->references == 0 && program->kernels == 0;
    struct twin *own = unused ? drop_user(program->twin) : NULL;
    if (unused)
        *find_link(&programs, program->handle) = program->link.next;
    mutex_unlock(&lock);

    free_twin(pinned);
    free_twin(own);
    if (unused) {
        program_release(program->handle);
        buf_free(&program->source);
        buf_free(&program->given);
        buf_free(&program->constants);
        free(program);
    }
    *pin = (struct pin){0};
}

unsigned count_reference(const struct pin *pin, int change)
{
    mutex_lock(&lock);
    const unsigned before = pin->program->references;
    if (change > 0 || before > 0)
        pin->program->references += (unsigned)change;
    mutex_unlock(&lock);
    return before;
}

bool track_kernel(cl_kernel handle, const struct pin *pin)
{
    struct kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return false;
    *kernel = (struct kernel){.program = pin->program, .twin = pin->twin, .references = 1};
    mutex_lock(&lock);
    insert(&kernels, &kernel->link, handle);
    pin->program->kernels++;
    if (pin->twin)
        pin->twin->users++;
    mutex_unlock(&lock);
    return true;
}

struct pin count_kernel_reference(cl_kernel handle, int change)
{
    mutex_lock(&lock);
    struct link **place = find_link(&kernels, handle);
    struct kernel *kernel = (struct kernel *)*place;
    const struct pin pin = kernel ? take_pin(kernel->program, kernel->twin) : (struct pin){0};
    const bool gone = kernel && (kernel->references += (unsigned)change) == 0;
    if (gone) {
        *place = kernel->link.next;
        kernel->program->kernels--;
        drop_user(kernel->twin); /* not the last: there is the pin */
    }
    mutex_unlock(&lock);
    if (gone)
        free(kernel);
    return pin;
}

bool launches_are_watched(void)
{
    return atomic_load_explicit(&any_watched, memory_order_relaxed);
}

struct pin pin_new_launch(cl_kernel handle, const struct launch *launch)
{
    struct pin pin = {0};
    mutex_lock(&lock);
    struct kernel *kernel = (struct kernel *)*find_link(&kernels, handle);
    struct twin *twin = kernel ? kernel->program->twin : NULL;
    bool is_new = twin && twin->watched;
    for (size_t i = 0; is_new && i < RECENT_LAUNCHES; i++)
        is_new = kernel->recent[i].queue != launch->queue ||
                 memcmp(&kernel->recent[i].shape, &launch->shape, sizeof launch->shape) != 0;
    if (is_new) {
        kernel->recent[kernel->launches++ % RECENT_LAUNCHES] = *launch;
        pin = take_pin(kernel->program, twin);
    }
    mutex_unlock(&lock);
    return pin;
}

/* Under the lock: makes the pin show the program as it is now. */
static struct twin *refresh(struct pin *pin)
{
    struct twin *before = pin->twin;
    *pin = take_pin(pin->program, serving_twin(pin->program));
    pin->program->pins--;
    return drop_user(before);
}

void begin_build(struct pin *pin)
{
    mutex_lock(&lock);
    while (pin->program->building)
        condition_wait(&build_ended, &lock);
    pin->program->building = true;
    struct twin *unused = refresh(pin);
    mutex_unlock(&lock);
    free_twin(unused);
}

void end_build(const struct pin *pin)
{
    mutex_lock(&lock);
    pin->program->building = false;
    condition_wake_all(&build_ended);
    mutex_unlock(&lock);
}

void set_twin(struct pin *pin, struct twin *twin)
{
    mutex_lock(&lock);
    struct twin *replaced = drop_user(pin->program->twin);
    if (twin)
        twin->users = 1;
    if (twin && twin->watched)
        atomic_store(&any_watched, true);
    pin->program->twin = twin;

    struct twin *unused = refresh(pin);
    mutex_unlock(&lock);
    free_twin(replaced);
    free_twin(unused);
}

cl_uint twin_holds_on(cl_context context)
{
    cl_uint holds = 0;
    mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(programs.buckets); i++) {
        for (const struct link *link = programs.buckets[i]; link; link = link->next) {
            const struct program *program = (const struct program *)link;
            if (program->context == context && program->twin)
                holds += program->twin->context_holds;
        }
    }
    mutex_unlock(&lock);
    return holds;
}
