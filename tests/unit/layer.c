/* What the layer knows of programs and kernels. The test is its loader, above the fake driver. */
#include <dlfcn.h>

#include "fake_driver.h"
#include "support.h"

static cl_icd_dispatch cl;

static cl_program create(const char *source)
{
    return cl.clCreateProgramWithSource(fake_context, 1, &source, NULL, NULL);
}

static cl_int build(cl_program program, const char *options)
{
    return cl.clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

/* Gives a program that has hit. */
static cl_program served(const char *source)
{
    cl_program first = create(source);
    assert_int_equal(build(first, "-DA"), CL_SUCCESS);
    cl.clReleaseProgram(first);
    assert_int_equal(fake.live_programs, 0);

    cl_program program = create(source);
    assert_int_equal(build(program, "-DA"), CL_SUCCESS);
    assert_int_equal(fake.compiles, 1);
    return program;
}

static unsigned origin_of(cl_program program, enum fake_device device)
{
    cl_kernel kernel = cl.clCreateKernel(program, "k", NULL);
    const unsigned origin = fake_origin(kernel, device);
    cl.clReleaseKernel(kernel);
    return origin;
}

static cl_uint references_of(cl_program program)
{
    cl_uint count = 0;
    cl.clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static cl_program program_of(cl_kernel kernel)
{
    cl_program program = NULL;
    cl.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    return program;
}

TEST(a_hit_answers_as_the_source_build_did)
{
    char text[32] = "";
    cl_build_status status = CL_BUILD_NONE;
    cl_program program = served("#warning");
    cl.clGetProgramBuildInfo(program, fake_devices[0], CL_PROGRAM_BUILD_STATUS, sizeof status,
                             &status, NULL);
    assert_int_equal(status, CL_BUILD_SUCCESS);
    cl.clGetProgramBuildInfo(program, fake_devices[0], CL_PROGRAM_BUILD_LOG, sizeof text, text,
                             NULL);
    assert_string_equal(text, "a warning");
    cl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL);
    assert_string_equal(text, "#warning");
    assert_int_equal(origin_of(program, FAKE_OTHER_MODEL), 1);
    cl.clReleaseProgram(program);
}

TEST(references_count_as_without_the_layer)
{
    cl_program program = served("x");
    assert_int_equal(references_of(program), 1);
    cl.clRetainProgram(program);
    cl_kernel kernel = cl.clCreateKernel(program, "k", NULL);
    assert_int_equal(references_of(program), 3);
    cl.clReleaseKernel(kernel);
    cl.clReleaseProgram(program);
    assert_int_equal(references_of(program), 1);
    cl.clReleaseProgram(program);
}

TEST(a_kernel_keeps_its_released_program_and_can_hand_it_back)
{
    cl_program program = served("x");
    cl_kernel kernel = cl.clCreateKernel(program, "k", NULL);
    cl.clRetainKernel(kernel);
    cl.clReleaseProgram(program);
    cl.clReleaseKernel(kernel);
    assert_ptr_equal(program_of(kernel), program);
    cl.clRetainProgram(program);
    cl.clReleaseKernel(kernel);
    assert_int_equal(origin_of(program, FAKE_FIRST), 1);
    cl.clReleaseProgram(program);
}

TEST(an_address_that_is_used_again_is_a_new_program)
{
    cl_program old = served("x");
    cl.clReleaseProgram(old);
    cl_program program = create("y");
    assert_ptr_equal(program, old);
    assert_null(cl.clCreateKernel(program, "k", NULL));
    assert_int_equal(build(program, "-DA"), CL_SUCCESS);
    assert_int_equal(origin_of(program, FAKE_FIRST), 2);
    cl.clReleaseProgram(program);
}

TEST(a_rebuild_replaces_the_code_unless_a_kernel_exists)
{
    cl_program program = served("x");
    cl_kernel kernel = cl.clCreateKernel(program, "k", NULL);
    assert_int_equal(build(program, "-DB"), CL_INVALID_OPERATION);
    cl.clReleaseKernel(kernel);
    assert_int_equal(build(program, "-DB"), CL_SUCCESS);
    assert_true(fake.compiles > 1);
    assert_int_equal(origin_of(program, FAKE_FIRST), fake.compiles);
    assert_int_equal(build(program, "-DA"), CL_SUCCESS);
    assert_int_equal(origin_of(program, FAKE_FIRST), 1);
    cl.clReleaseProgram(program);
}

/* The first build cannot be repeated, so its binaries must go on serving the other devices. */
TEST(a_rebuild_for_one_device_after_a_header_has_changed)
{
    write_text("v.h", "1");
    cl_program program = served("#include \"v.h\"\n");
    write_text("v.h", "2");
    assert_int_equal(
        cl.clBuildProgram(program, 1, &fake_devices[FAKE_SAME_MODEL], "-DB", NULL, NULL),
        CL_SUCCESS);
    assert_int_equal(origin_of(program, FAKE_FIRST), 1);
    assert_int_equal(origin_of(program, FAKE_SAME_MODEL), 2);
    assert_int_equal(origin_of(program, FAKE_OTHER_MODEL), 1);
    cl.clReleaseProgram(program);
}

static void count_call(cl_program program, void *calls)
{
    /* The program must be ready for use by now. */
    assert_int_equal(origin_of(program, FAKE_FIRST), 1);
    ++*(unsigned *)calls;
}

TEST(the_callback_comes_once_on_a_miss_and_on_a_hit)
{
    for (unsigned round = 0; round < 2; round++) {
        unsigned calls = 0;
        cl_program program = create("x");
        assert_int_equal(cl.clBuildProgram(program, 0, NULL, NULL, count_call, &calls), CL_SUCCESS);
        assert_int_equal(calls, 1);
        cl.clReleaseProgram(program);
    }
}

TEST(a_refused_binary_and_a_failure_end_in_the_drivers_own_build)
{
    cl.clReleaseProgram(served("x"));
    fake.load_status = CL_INVALID_BINARY;
    cl_program program = create("x");
    assert_int_equal(build(program, "-DA"), CL_SUCCESS);
    assert_int_equal(origin_of(program, FAKE_FIRST), 2);
    cl.clReleaseProgram(program);

    program = create("#error");
    assert_int_equal(build(program, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_null(cl.clCreateKernel(program, "k", NULL));
    cl.clReleaseProgram(program);
}

/* A loader takes the driver's call wherever the layer has none. */
static int load_layer(void **state __attribute__((unused)))
{
    void *library = dlopen(LAYER_PATH, RTLD_NOW);
    cl_int (*init)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **) = NULL;
    const cl_icd_dispatch *own = NULL;
    cl_uint count = 0;
    *(void **)&init = library ? dlsym(library, "clInitLayer") : NULL;
    if (!init || init(sizeof cl / sizeof(void *), &fake_calls, &count, &own) != CL_SUCCESS)
        return -1;
    cl = fake_calls;
    for (cl_uint i = 0; i < count; i++)
        if (((void *const *)own)[i])
            ((void **)&cl)[i] = ((void *const *)own)[i];
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FAKE(a_hit_answers_as_the_source_build_did),
        ON_FAKE(references_count_as_without_the_layer),
        ON_FAKE(a_kernel_keeps_its_released_program_and_can_hand_it_back),
        ON_FAKE(an_address_that_is_used_again_is_a_new_program),
        ON_FAKE(a_rebuild_replaces_the_code_unless_a_kernel_exists),
        ON_FAKE(a_rebuild_for_one_device_after_a_header_has_changed),
        ON_FAKE(the_callback_comes_once_on_a_miss_and_on_a_hit),
        ON_FAKE(a_refused_binary_and_a_failure_end_in_the_drivers_own_build),
    };
    return cmocka_run_group_tests(tests, load_layer, NULL);
}
