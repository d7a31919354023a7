find_package(GTest QUIET)
add_custom_target(unit_tests)

# comber_unit_tests(NAME LIBRARY) builds tests/unit/NAME/*.cpp as NAME_tests.
function(comber_unit_tests name library)
  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${name}/*.cpp)
  if(tests AND GTest_FOUND)
    add_executable(${name}_tests EXCLUDE_FROM_ALL ${tests})
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_compile_options(${name}_tests PRIVATE -O0)
    target_link_libraries(${name}_tests PRIVATE ${library} GTest::gtest_main)
    add_dependencies(unit_tests ${name}_tests)
  endif()
endfunction()

# comber_component(NAME USES...) builds src/NAME/*.cpp as comber_NAME, with its unit tests.
# A component that generates code or needs a library says so in src/NAME/component.cmake.
function(comber_component name)
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB extra CONFIGURE_DEPENDS ${folder}/component.cmake)
  add_library(comber_${name} STATIC ${sources})
  target_include_directories(comber_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
  list(TRANSFORM ARGN PREPEND comber_ OUTPUT_VARIABLE uses)
  target_link_libraries(comber_${name} PUBLIC ${uses})
  if(extra)
    include(${extra})
  endif()
  comber_unit_tests(${name} comber_${name})
endfunction()

# comber_offer_lto(NAME...) puts bitcode beside the machine code of these components. Only the targets that are given
# to comber_link_with_lto(TARGET) read it, so tests link as quickly as without it.
function(comber_offer_lto)
  if(COMBER_LTO AND NOT COMBER_SANITIZE)
    foreach(name ${ARGN})
      target_compile_options(comber_${name} PRIVATE -flto=thin -ffat-lto-objects)
    endforeach()
  endif()
endfunction()

function(comber_link_with_lto target)
  if(COMBER_LTO AND NOT COMBER_SANITIZE)
    # A compile takes milliseconds, so it pays to keep the code that it runs on few pages.
    target_link_options(${target} PRIVATE -Wl,--fat-lto-objects
                        -Wl,-mllvm,-enable-split-machine-functions,-z,keep-text-section-prefix
                        -Wl,--thinlto-cache-dir=${PROJECT_BINARY_DIR}/lto)
  endif()
endfunction()

# comber_apply_profile(NAME...) does to these components what COMBER_PROFILE says. A function that has changed since the
# profile was recorded is compiled as if there were none.
function(comber_apply_profile)
  # The profile then names a local function by its file alone, wherever the checkout is.
  set(flags "SHELL:-mllvm -static-func-full-module-prefix=false")
  if(COMBER_PROFILE STREQUAL record)
    # Counters go in before the inliner runs. What comes after them only costs time here.
    list(APPEND flags -fprofile-generate -g0 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
         "SHELL:-mllvm -inline-threshold=0" "SHELL:-mllvm -inlinehint-threshold=0" "SHELL:-mllvm -fast-isel")
    target_link_options(comber_support INTERFACE -fprofile-generate)
  elseif(COMBER_PROFILE STREQUAL use AND NOT COMBER_SANITIZE)
    list(APPEND flags -fprofile-use=${PROJECT_SOURCE_DIR}/cmake/compiler.profdata -Wno-backend-plugin
         -Wno-profile-instr-unprofiled -Wno-profile-instr-out-of-date)
  else()
    return()
  endif()
  foreach(name ${ARGN})
    target_compile_options(comber_${name} PRIVATE ${flags})
    if(COMBER_PROFILE STREQUAL use)
      # Objects from two profiles cannot be linked.
      get_target_property(sources comber_${name} SOURCES)
      set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/compiler.profdata)
    elseif(name STREQUAL support)
      target_precompile_headers(comber_support PRIVATE <algorithm> <functional> <map> <memory> <numeric> <optional>
                                <ranges> <set> <span> <string> <unordered_map> <variant> <vector>)
    else()
      target_precompile_headers(comber_${name} REUSE_FROM comber_support)
    endif()
  endforeach()
endfunction()
