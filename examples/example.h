/* The OpenCL set-up that the examples share. None of it is particular to clcc. Any failure ends
 * the program. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdbool.h>

#include <clcc.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MAX_DEVICES = 16
};

struct machine {
    cl_context context;
    cl_uint count;
    cl_device_id devices[MAX_DEVICES];
    cl_command_queue queues[MAX_DEVICES];
};

#define CHECK(status) check(status, __FILE__, __LINE__)
void check(cl_int status, const char *file, int line);

/* False if TEST_NO_EXECUTION is set, as the tests do on a driver with no GPU behind it. There are
 * then no queues and no buffers, and `launch` does nothing. */
bool kernels_execute(void);

/* Up to `most` devices of the first platform that has any. */
struct machine open_machine(cl_uint most);
void close_machine(const struct machine *machine);

cl_kernel make_kernel(cl_program program, const char *name);

/* Makes a buffer with a copy of `data`, and sets it as that argument of the kernel. */
cl_mem buffer_argument(cl_context context, cl_kernel kernel, cl_uint index, size_t size,
                       void *data);

/* Runs the kernel in one dimension and reads a buffer back. */
void launch(cl_command_queue queue, cl_kernel kernel, size_t items, size_t group_size,
            cl_mem result, size_t size, void *into);

/* From 0 to limit - 1; other numbers in every run. */
cl_uint random_below(cl_uint limit);

double now_ms(void);

/* Prints the verdict, and gives the exit status. */
int conclude(const char *name, bool correct, const clcc_report *report, double first_result_ms);

#ifdef __cplusplus
}
#endif

#endif
