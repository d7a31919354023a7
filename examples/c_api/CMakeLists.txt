cmake_minimum_required(VERSION 3.16)
project(CompileWithComber C)

find_package(Comber 0.1 REQUIRED)
add_executable(compile compile.c)
target_link_libraries(compile PRIVATE Comber::comber)
