/* A CLBlast client that knows nothing of clcc: SAXPY, SDOT, SGEMV and SGEMM, with a checksum of
 * each result. Small whole numbers keep the sums exact. `blas nothing` only starts the driver. */
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 64,
    MOST_PLATFORMS = 8
};

static cl_command_queue queue;

static void report(const char *name, CLBlastStatusCode status, cl_mem buffer, size_t count)
{
    static float values[N * N];
    double sum = 0;
    if (status != CLBlastSuccess ||
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *values, values, 0, NULL,
                            NULL) != CL_SUCCESS) {
        fprintf(stderr, "%s failed: %d\n", name, status);
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i] * (double)(i % 7 + 1);
    printf("%s %.0f\n", name, sum);
}

/* The first GPU, or else the first device. */
static cl_device_id choose_device(void)
{
    cl_platform_id platforms[MOST_PLATFORMS] = {0};
    cl_device_id device = NULL;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, NULL);
    for (size_t i = 0; i < MOST_PLATFORMS && platforms[i]; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return device;
}

int main(int argc, char **argv)
{
    static float data[N * N];
    cl_device_id device = choose_device();
    cl_mem buffer[4];
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    for (size_t i = 0; i < 4; i++) {
        for (size_t j = 0; j < sizeof data / sizeof *data; j++)
            data[j] = (float)((j * (i + 2) + i) % 5);
        buffer[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    }

    if (argc > 1 && strcmp(argv[1], "nothing") == 0)
        return EXIT_SUCCESS;

    report("saxpy", CLBlastSaxpy(N, 2, buffer[0], 0, 1, buffer[1], 0, 1, &queue, NULL), buffer[1],
           N);
    report("sdot", CLBlastSdot(N, buffer[2], 0, buffer[0], 0, 1, buffer[1], 0, 1, &queue, NULL),
           buffer[2], 1);
    report("sgemv",
           CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, N, N, 1, buffer[0], 0, N,
                        buffer[1], 0, 1, 0, buffer[2], 0, 1, &queue, NULL),
           buffer[2], N);
    report("sgemm",
           CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, N, N, N, 1,
                        buffer[0], 0, N, buffer[1], 0, N, 0, buffer[3], 0, N, &queue, NULL),
           buffer[3], sizeof data / sizeof *data);
    CLBlastClearCache();
    return EXIT_SUCCESS;
}
