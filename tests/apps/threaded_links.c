#include "threaded_links.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MOST_THREADS = 16
};

static cl_context context;
static pthread_barrier_t compiled;

static void *compile_and_link(void *data)
{
    struct threaded_link *link = data;
    char text[128];
    const char *source = text;
    snprintf(text, sizeof text, "uint f(void); kernel void k(global int *o) { o[0] = f() + %uu; }",
             link->addend);
    cl_program inputs[] = {clCreateProgramWithSource(context, 1, &source, NULL, NULL),
                           link->object};
    CHECK(clCompileProgram(inputs[0], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    pthread_barrier_wait(&compiled);
    link->linked = clLinkProgram(context, 0, NULL, NULL, 2, inputs, NULL, NULL, &link->status);
    clReleaseProgram(inputs[0]);
    return NULL;
}

void link_together(const struct machine *machine, struct threaded_link *links, size_t count)
{
    pthread_t threads[MOST_THREADS];
    context = machine->context;
    CHECK(count > MOST_THREADS || pthread_barrier_init(&compiled, NULL, (unsigned)count));
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, compile_and_link, &links[i]));
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&compiled);
}
