# cmake -B build -DCMAKE_CXX_COMPILER=comber-hipcc && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(Saxpy LANGUAGES CXX)

set(GPU_TARGETS gfx942 gfx1100 CACHE STRING "The chips to compile for")
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE chips)

add_executable(saxpy saxpy.cpp)
target_compile_options(saxpy PRIVATE ${chips})
