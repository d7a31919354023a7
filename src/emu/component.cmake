# An instruction that rounds twice must not be fused by the host's compiler.
target_compile_options(comber_emu PRIVATE -ffp-contract=off -fno-math-errno)
