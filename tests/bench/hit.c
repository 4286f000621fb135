/* Times a hit beside the least that any cache must do: read a raw binary, create, build.
 * usage: hit ROUNDS WAY... SOURCE BINARY, where WAY is raw, clcc, or plain for a source
 * build, which is a hit under the layer. The ways take turns, and each
 * round prints a line with their milliseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../apps/whole_file.h"

static cl_program load_through_clcc(const struct machine *machine, const char *path)
{
    clcc_report *report = NULL;
    cl_program program =
        clcc_build_file(NULL, machine->context, 0, NULL, path, NULL, &report, NULL);
    CHECK(clcc_report_outcome(report, NULL) != CLCC_HIT);
    clcc_report_free(report);
    return program;
}

int main(int argc, char **argv)
{
    CHECK(argc < 5);
    const struct machine machine = open_machine(1);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (int way = 2; way < argc - 2; way++) {
            const bool raw = strcmp(argv[way], "raw") == 0;
            const double start = now_ms();
            cl_program program =
                strcmp(argv[way], "clcc") == 0
                    ? load_through_clcc(&machine, argv[argc - 2])
                    : program_from_file(&machine, argv[argc - (raw ? 1 : 2)], raw, "-I.");
            printf("%.4f ", now_ms() - start);
            clReleaseProgram(program);
        }
        putchar('\n');
    }
    close_machine(&machine);
    return EXIT_SUCCESS;
}
