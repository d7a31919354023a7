# For MessagePack.
target_link_libraries(comber_abi PRIVATE llvm_reader)
