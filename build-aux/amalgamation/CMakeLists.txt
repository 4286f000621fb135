# libclcc, for add_subdirectory or FetchContent: target_link_libraries(app clcc::clcc)
#
# The library is static. -DCLCC_LINK_OPENCL=OFF is for an application that opens OpenCL itself.
cmake_minimum_required(VERSION 3.14...3.31)
project(clcc LANGUAGES C)

option(CLCC_LINK_OPENCL "Link OpenCL to what links clcc" ON)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
find_path(OpenCL_INCLUDE_DIR CL/cl.h)

add_library(clcc STATIC clcc.c)
add_library(clcc::clcc ALIAS clcc)
set_target_properties(clcc PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
target_include_directories(clcc PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(clcc SYSTEM PUBLIC "${OpenCL_INCLUDE_DIR}" PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(clcc PRIVATE ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
if(CLCC_LINK_OPENCL)
  find_package(OpenCL REQUIRED)
  target_link_libraries(clcc PUBLIC OpenCL::OpenCL)
endif()
