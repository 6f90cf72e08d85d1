cmake_minimum_required(VERSION 3.22)
project(examples LANGUAGES C)
find_package(benchctl REQUIRED)

add_executable(count_up-cpu cpu.c)
target_link_libraries(count_up-cpu PRIVATE benchctl::harness)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(count_up-cuda gpu.cu)
  target_link_libraries(count_up-cuda PRIVATE benchctl::harness)
endif()
