# libFuzzer programs for the parsers; tools/fuzz_parsers runs them.
add_custom_target(fuzzers)

# comber_fuzzer(NAME COMPONENTS...) builds NAME.cpp as fuzz_NAME.
function(comber_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  list(TRANSFORM ARGN PREPEND comber_ OUTPUT_VARIABLE libraries)
  target_link_libraries(fuzz_${name} PRIVATE ${libraries})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

comber_fuzzer(assembly assembler)
comber_fuzzer(bitcode import)
comber_fuzzer(code_object assembler check)
comber_fuzzer(ir_text ir)
comber_fuzzer(launch_file emu)
comber_fuzzer(llvm_text import)
comber_fuzzer(machine_ir_text mir)
comber_fuzzer(npy emu)
