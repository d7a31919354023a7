// Functions with variable arguments.
#include "cases.h"

struct Pair {
  u16 first;
  double second;
};
struct Row {
  u32 cells[40];
};

CALLED u64 read_list(const char* kinds, __builtin_va_list list) {
  u64 hash = 0;
  for (; *kinds != 0; ++kinds) {
    switch (*kinds) {
      case 'i': hash = mix(hash, __builtin_va_arg(list, int)); break;
      case 'l': hash = mix(hash, __builtin_va_arg(list, u64)); break;
      case 'd': hash = mix(hash, bits(__builtin_va_arg(list, double))); break;
      case 's': hash = mix(hash, *__builtin_va_arg(list, const char*)); break;
      case 'p': hash = mix(hash, bits(__builtin_va_arg(list, Pair).second)); break;
      case 'r': hash = mix(hash, __builtin_va_arg(list, Row).cells[hash % 40]); break;
    }
  }
  return hash;
}
CALLED u64 read_twice(const char* kinds, ...) {
  __builtin_va_list list, copy;
  __builtin_va_start(list, kinds);
  __builtin_va_copy(copy, list);
  const u64 hash = mix(read_list(kinds, list), read_list(kinds, copy));
  __builtin_va_end(copy);
  __builtin_va_end(list);
  return hash;
}
CASE(scalars) {
  return a & 1 ? read_twice("ildsi", char(a), b, float(u16(b)), "text" + b % 4, 7) : read_twice("") + read_twice("l", a);
}
CASE(structs) {
  Row row;
  for (u32 i = 0; i < 40; ++i) row.cells[i] = a >> i;
  return read_twice("iprl", int(a), Pair{1, double(u32(b))}, row, b);
}
CASE(through_a_pointer) {
  u64 (*volatile function)(const char*, ...) = read_twice;
  return function("il", int(b), a);
}
