# For regular expressions, which clang's flags hold.
target_link_libraries(comber_hipcc PRIVATE llvm_reader)
