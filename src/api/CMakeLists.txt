file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(libcomber SHARED ${sources})
target_include_directories(libcomber PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(libcomber PRIVATE comber_driver)
target_link_options(libcomber PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
comber_link_with_lto(libcomber)
if(NOT COMBER_SANITIZE)
  # A Python environment may bring an older C++ library than the one that this was built with.
  target_link_options(libcomber PRIVATE -static-libstdc++ -Wl,--no-undefined)
endif()
set_target_properties(libcomber PROPERTIES
  OUTPUT_NAME comber EXPORT_NAME comber LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
comber_unit_tests(api libcomber)
