# For the constants of DWARF.
target_link_libraries(comber_emit PRIVATE llvm_reader)
