# The stand-in for libamdhip64. It has no SONAME: `comber emulate` gives it the real library's names in a temporary
# folder, and it learns the ABI from the name that it was loaded by.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(comber_hip MODULE ${sources})
target_link_libraries(comber_hip PRIVATE comber_emu comber_rtc_code)
target_link_options(comber_hip PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,--exclude-libs,ALL -Wl,-z,nodelete)
if(NOT COMBER_SANITIZE)
  target_link_options(comber_hip PRIVATE -static-libstdc++ -Wl,--no-undefined)
endif()
set_target_properties(comber_hip PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${COMBER_PRIVATE_DIR}
                                            LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
