// libclcc beside opencl.hpp, with the source in a string of explicit length.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "example.h"

namespace
{

// make quotes the lines of kernels/saxpy.cl into this file.
constexpr char source[] =
#include "examples/saxpy.cl.inc"
    ;

int run(const cl::Context &context, cl::CommandQueue queue)
{
    const double start = now_ms();
    const char *const text = source;
    const size_t length = sizeof source - 1;
    clcc_report *raw_report = nullptr;
    // cl::Program takes over the reference that libclcc returns.
    const cl::Program program(clcc_build_source(nullptr, context(), 0, nullptr, 1, &text, &length,
                                                nullptr, &raw_report, nullptr));
    const std::unique_ptr<clcc_report, decltype(&clcc_report_free)> report(raw_report,
                                                                           clcc_report_free);
    if (program() == nullptr) {
        std::cerr << clcc_report_log(report.get(), nullptr);
        return EXIT_FAILURE;
    }

    const std::vector<float> x{0, 1, 2};
    std::vector<float> y{3, 4, 5};
    const cl::Buffer x_buffer(queue, x.begin(), x.end(), true);
    const cl::Buffer y_buffer(queue, y.begin(), y.end(), false);

    // One work-group of 64, of which the bound lets three work.
    cl::KernelFunctor<cl_uint, float, cl::Buffer, cl::Buffer> saxpy(program, "saxpy");
    saxpy(cl::EnqueueArgs(queue, cl::NDRange(64), cl::NDRange(64)), static_cast<cl_uint>(y.size()),
          2.0F, x_buffer, y_buffer);
    cl::copy(queue, y_buffer, y.begin(), y.end());
    const double first_result_ms = now_ms() - start;

    std::cout << "y = {" << y[0] << ", " << y[1] << ", " << y[2] << "}" << std::endl;
    return conclude("saxpy_cpp", y == std::vector<float>{3, 6, 9}, report.get(), first_result_ms);
}

} // namespace

int main()
{
    try {
        const machine opened = open_machine(1);
        return run(cl::Context(opened.context), cl::CommandQueue(opened.queues[0]));
    } catch (const cl::Error &error) {
        std::cerr << error.what() << ": OpenCL error " << error.err() << '\n';
        return EXIT_FAILURE;
    }
}
