#include "whole_file.h"

#include <stdio.h>
#include <stdlib.h>

char *read_whole(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    CHECK(!file || fseek(file, 0, SEEK_END) != 0);
    *size = (size_t)ftell(file);
    char *bytes = malloc(*size + 1);
    CHECK(!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, *size, file) != *size);
    fclose(file);
    return bytes;
}

cl_program program_from_file(const struct machine *machine, const char *path, bool is_binary,
                             const char *options)
{
    size_t size = 0;
    char *bytes = read_whole(path, &size);
    cl_int status = CL_SUCCESS;
    cl_program program =
        is_binary
            ? clCreateProgramWithBinary(machine->context, 1, machine->devices, &size,
                                        (const unsigned char **)&bytes, NULL, &status)
            : clCreateProgramWithSource(machine->context, 1, (const char **)&bytes, &size, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    free(bytes);
    return program;
}
