/* Builds each file through libclcc, runs its kernel `k(global int *)`, and prints what that wrote.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/example.h"

int main(int argc, char **argv)
{
    const struct machine machine = open_machine(1);
    for (int i = 1; i < argc; i++) {
        cl_int status = CL_SUCCESS;
        cl_int value = -1;
        cl_program program =
            clcc_build_file(NULL, machine.context, 0, NULL, argv[i], NULL, NULL, &status);
        CHECK(status);
        cl_kernel kernel = make_kernel(program, "k");
        cl_mem buffer = buffer_argument(machine.context, kernel, 0, sizeof value, &value);
        launch(machine.queues[0], kernel, 1, 1, buffer, sizeof value, &value);
        printf("%d\n", value);
        clReleaseMemObject(buffer);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
    }
    close_machine(&machine);
    return EXIT_SUCCESS;
}
