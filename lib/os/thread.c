#include "os/thread.h"

#include <pthread.h>

/* In glibc and musl, the static initializers of both types are all zeros. */
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct mutex) &&
                   sizeof(pthread_cond_t) <= sizeof(struct condition),
               "the system's types fit");

void mutex_lock(struct mutex *mutex)
{
    pthread_mutex_lock((pthread_mutex_t *)mutex);
}

void mutex_unlock(struct mutex *mutex)
{
    pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

bool mutex_try(struct mutex *mutex)
{
    return pthread_mutex_trylock((pthread_mutex_t *)mutex) == 0;
}

void condition_wait(struct condition *condition, struct mutex *mutex)
{
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex);
}

void condition_wake_all(struct condition *condition)
{
    pthread_cond_broadcast((pthread_cond_t *)condition);
}
