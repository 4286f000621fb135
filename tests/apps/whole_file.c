#include "whole_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_whole(const char *path, size_t *size)
{
    struct stat file = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    CHECK(fd < 0 || fstat(fd, &file) != 0);
    *size = (size_t)file.st_size;
    char *bytes = malloc(*size + 1);
    CHECK(!bytes || read(fd, bytes, *size) != file.st_size);
    close(fd);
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
