# For MessagePack and YAML.
target_link_libraries(comber_object PRIVATE llvm_reader)
