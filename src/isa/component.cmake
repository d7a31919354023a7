# The tables are generated while configuring, so that isa/opcodes.h exists before anything is compiled or linted.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(isa_generator ${PROJECT_SOURCE_DIR}/tools/isa_generate)
set(isa_output ${PROJECT_BINARY_DIR}/generated/isa)
file(GLOB isa_inputs CONFIGURE_DEPENDS ${folder}/data/*.txt ${isa_generator}/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${isa_inputs})

set(isa_digest "")
foreach(input ${isa_inputs})
  file(MD5 ${input} digest)
  string(APPEND isa_digest ${digest})
endforeach()
if(NOT isa_digest STREQUAL "${COMBER_ISA_DIGEST}" OR NOT EXISTS ${isa_output}/tables.cpp)
  execute_process(COMMAND ${Python3_EXECUTABLE} -B -S -m tools.isa_generate.generate ${folder}/data ${isa_output}
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  set(COMBER_ISA_DIGEST ${isa_digest} CACHE INTERNAL "The inputs that the ISA tables were generated from")
endif()
target_sources(comber_isa PRIVATE ${isa_output}/tables.cpp)
