find_package(Threads REQUIRED)
target_link_libraries(comber_driver PUBLIC Threads::Threads)
set_source_files_properties(${folder}/version.cpp PROPERTIES COMPILE_DEFINITIONS COMBER_VERSION="${PROJECT_VERSION}")
