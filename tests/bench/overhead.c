/* What the layer costs where it has nothing to do.
 *
 *     overhead start     milliseconds for the first OpenCL call, which loads the driver and the
 *                        layers.
 *     overhead enqueue   nanoseconds for an enqueue that the driver refuses at once, which leaves
 *                        only the way there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/example.h"

enum {
    CALLS = 1000000
};

int main(int argc, char **argv)
{
    cl_uint count = 0;
    CHECK(argc != 2);
    if (strcmp(argv[1], "start") == 0) {
        const double start = now_ms();
        CHECK(clGetPlatformIDs(0, NULL, &count));
        printf("%.3f\n", now_ms() - start);
        return EXIT_SUCCESS;
    }

    const struct machine machine = open_machine(1);
    const double start = now_ms();
    for (int i = 0; i < CALLS; i++)
        count += clEnqueueNDRangeKernel(machine.queues[0], NULL, 1, NULL, NULL, NULL, 0, NULL,
                                        NULL) == CL_INVALID_KERNEL;
    printf("%.1f\n", (now_ms() - start) * 1e6 / CALLS);
    CHECK(count != CALLS);
    close_machine(&machine);
    return EXIT_SUCCESS;
}
