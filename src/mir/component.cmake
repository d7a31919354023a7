# For SmallVector.
target_link_libraries(comber_mir PUBLIC llvm_reader)
