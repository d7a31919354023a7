# The code is generated while configuring, so that it exists before anything is compiled or linted.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB ir_inputs CONFIGURE_DEPENDS ${folder}/data/* ${folder}/rules/*.rules ${PROJECT_SOURCE_DIR}/src/opt/rules/*.rules
     ${PROJECT_SOURCE_DIR}/tools/ir_generate/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ir_inputs})
execute_process(COMMAND ${Python3_EXECUTABLE} -B -S -m tools.ir_generate ${PROJECT_BINARY_DIR}/generated
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
# For APFloat and SmallVector.
target_link_libraries(comber_ir PUBLIC llvm_reader)
