file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(comber ${sources})
target_link_libraries(comber PRIVATE comber_driver comber_explain comber_hipcc)
add_dependencies(comber comber_hip comber_rtc comber-gpu)
comber_link_with_lto(comber)
set_target_properties(comber PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT COMBER_SANITIZE)
  # Loading shared libraries would take longer than compiling a small kernel.
  target_link_options(comber PRIVATE -static)
endif()

# Called by one of these names, the program takes that tool's command line.
foreach(alias ${COMBER_ALIASES})
  add_custom_command(TARGET comber POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink comber ${PROJECT_BINARY_DIR}/${alias})
endforeach()

add_library(comber_trial STATIC EXCLUDE_FROM_ALL trial.cpp)
target_link_libraries(comber_trial PUBLIC comber_support)
comber_unit_tests(cli comber_trial)
