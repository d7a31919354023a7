"""Compiles the IR's specification, in src/ir/data and the rule files, to C++."""
