/* One program with every kind of argument, an offset, printf, attributes, a call that is not
 * inlined and arithmetic that a compiler may round in several ways. It prints all results, to the
 * bit, and what the kernels say of themselves. usage: features [OPTIONS] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/example.h"

enum {
    ITEMS = 64,
    OFFSET = 8
};

static const char *source =
    "constant int primes[] = {2, 3, 5, 7};\n"
    "constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | "
    "CLK_FILTER_NEAREST;\n"
    "typedef struct { char c; long l; float2 f; } mixed;\n"
    "__attribute__((noinline)) float twist(float x, private float *p) { return x * p[(int)x & 7] + "
    "0.1f; }\n"
    "__attribute__((reqd_work_group_size(16, 1, 1))) __attribute__((vec_type_hint(float4)))\n"
    "kernel void memories(global float *o, constant float *c, local float *l, mixed m) {\n"
    "    local float own[16];\n"
    "    size_t i = get_local_id(0), g = get_global_id(0) - get_global_offset(0);\n"
    "    own[i] = c[g] * primes[i % 4]; l[i] = get_global_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    o[g] = own[15 - i] + l[(i + 1) % 16] + m.c + m.l + m.f.y + get_num_groups(0) + "
    "get_work_dim();\n"
    "}\n"
    "kernel void pictures(global float *o, read_only image2d_t in, sampler_t s) {\n"
    "    int g = get_global_id(0) - get_global_offset(0);\n"
    "    o[g] = read_imagef(in, s, (float2)(g * 0.11f, 0.7f)).y + read_imagef(in, nearest, "
    "(int2)(g % 5, 1)).x + get_image_width(in);\n"
    "}\n"
    "kernel void numbers(global float *o, constant float *c) {\n"
    "    int g = get_global_id(0) - get_global_offset(0);\n"
    "    float x = c[g], p[8];\n"
    "    for (int i = 0; i < 8; i++) p[i] = x / (i + 3) + sqrt(x + i);\n"
    "    o[g] = twist(x, p) * x + sin(x * 1e5f) * pow(x, 1.3f) - x * x + (x * 1e-39f) * 1e38f;\n"
    "    if (g == 3) printf(\"item %d %s %.3f %v2hld\\n\", g, \"says\", x, (int2)(g, 7));\n"
    "}\n";

static void describe(cl_kernel kernel, cl_device_id device)
{
    char text[256] = "";
    size_t sizes[4] = {0};
    cl_ulong bytes[2] = {0};
    clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3 * sizeof *sizes,
                             sizes, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof *sizes, &sizes[3],
                             NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof *bytes, &bytes[0],
                             NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof *bytes, &bytes[1],
                             NULL);
    printf("[%s] required %zu, at most %zu, local %lu, private %lu", text, sizes[0], sizes[3],
           (unsigned long)bytes[0], (unsigned long)bytes[1]);
    if (clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof text, text, NULL) == CL_SUCCESS)
        printf(", argument %s", text);
    putchar('\n');
}

static void run(const struct machine *machine, cl_kernel kernel)
{
    cl_uint bits[ITEMS] = {0};
    const size_t offset = OFFSET;
    const size_t global = ITEMS;
    const size_t local = 16;
    cl_mem out = buffer_argument(machine->context, kernel, 0, sizeof bits, bits);
    describe(kernel, machine->devices[0]);
    fflush(stdout);
    CHECK(clEnqueueNDRangeKernel(machine->queues[0], kernel, 1, &offset, &global, &local, 0, NULL,
                                 NULL));
    CHECK(
        clEnqueueReadBuffer(machine->queues[0], out, CL_TRUE, 0, sizeof bits, bits, 0, NULL, NULL));
    CHECK(clFinish(machine->queues[0]));
    for (size_t i = 0; i < ITEMS; i++)
        printf("%08x%c", bits[i], i + 1 < ITEMS ? ' ' : '\n');
    clReleaseMemObject(out);
    clReleaseKernel(kernel);
}

int main(int argc, char **argv)
{
    const struct machine machine = open_machine(1);
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(machine.context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, argc > 1 ? argv[1] : NULL, NULL, NULL));
    cl_float values[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        values[i] = (cl_float)i * 1.37F + 0.3F;

    const struct {
        cl_char c;
        cl_long l;
        cl_float2 f;
    } mixed = {3, 1000, {{0.5F, 0.25F}}};
    cl_kernel kernel = make_kernel(program, "memories");
    cl_mem constants = buffer_argument(machine.context, kernel, 1, sizeof values, values);
    CHECK(clSetKernelArg(kernel, 2, 16 * sizeof(cl_float), NULL));
    CHECK(clSetKernelArg(kernel, 3, sizeof mixed, &mixed));
    run(&machine, kernel);

    cl_mem image = clCreateImage(
        machine.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
        &(cl_image_format){CL_RGBA, CL_FLOAT},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4},
        values, &status);
    CHECK(status);
    cl_sampler sampler =
        clCreateSampler(machine.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &status);
    CHECK(status);
    kernel = make_kernel(program, "pictures");
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &image));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_sampler), &sampler));
    run(&machine, kernel);

    kernel = make_kernel(program, "numbers");
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &constants));
    run(&machine, kernel);

    clReleaseSampler(sampler);
    clReleaseMemObject(image);
    clReleaseMemObject(constants);
    clReleaseProgram(program);
    close_machine(&machine);
    return EXIT_SUCCESS;
}
