cmake_minimum_required(VERSION 3.20)
project(answer C)

find_package(clcc 0.2 REQUIRED)
add_executable(answer answer.c)
target_link_libraries(answer clcc::clcc)
clcc_add_kernels(answer SYMBOL kernels SOURCES kernels/answer.cl OPTIONS --local-size 1)

# Or as a file to install.
clcc_add_kernels(answer-pack PACK answer.pack SOURCES kernels/answer.cl)
