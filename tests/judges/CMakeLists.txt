# Judges may use all of LLVM. They are built with the unit tests, and never installed.
execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles OUTPUT_VARIABLE llvm_library
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_executable(llvm_hazards EXCLUDE_FROM_ALL llvm_hazards.cpp)
set_target_properties(llvm_hazards PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(llvm_hazards PRIVATE -O0 -fno-rtti)
target_include_directories(llvm_hazards SYSTEM PRIVATE ${llvm_includes})
target_link_libraries(llvm_hazards PRIVATE ${llvm_library})
add_dependencies(unit_tests llvm_hazards)
