# The stand-in for hipRTC. HIP 5.2 has these functions in its runtime, so that stand-in takes them too.
add_library(comber_rtc_code OBJECT compile.cpp hiprtc.cpp link.cpp)
target_link_libraries(comber_rtc_code PUBLIC comber_hipcc)
add_library(comber_rtc MODULE)
target_link_libraries(comber_rtc PRIVATE comber_rtc_code)
target_link_options(comber_rtc PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,--exclude-libs,ALL -Wl,--gc-sections)
if(NOT COMBER_SANITIZE)
  target_link_options(comber_rtc PRIVATE -static-libstdc++ -Wl,--no-undefined)
endif()
set_target_properties(comber_rtc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${COMBER_PRIVATE_DIR})
