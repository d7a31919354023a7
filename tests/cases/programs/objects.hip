// C++ objects, calls and variables.
#include "cases.h"

#ifdef __HIP__
extern "C" DEVICE void __cxa_pure_virtual() { __builtin_trap(); }
#endif

struct Shape {
  DEVICE virtual u64 area() const = 0;
  DEVICE virtual u64 scaled(u32 by) const { return area() * by; }
};
struct Named {
  u8 tag = 7;
  DEVICE virtual u64 name() const { return tag; }
};
struct Square : virtual Shape {
  u32 side;
  DEVICE explicit Square(u32 s) : side(s) {}
  DEVICE u64 area() const override { return u64{side} * side; }
};
struct Box : Named, virtual Shape {
  u16 width, height;
  DEVICE Box(u16 w, u16 h) : width(w), height(h) {}
  DEVICE u64 area() const override { return u64{width} * height; }
  DEVICE u64 scaled(u32 by) const override { return area() + by + name(); }
  DEVICE u64 name() const override { return width; }
};
CALLED u64 measure(const Shape& shape, u32 by) { return shape.scaled(by); }
CASE(virtual_calls) {
  const Square square(a);
  const Box box(a, b);
  return b & 1 ? measure(square, b) : measure(box, a >> 8) + static_cast<const Named&>(box).name();
}
CASE(member_pointers) {
  const Box box(a, b);
  u64 (Box::* volatile method)() const = a & 1 ? &Box::area : &Box::name;
  u16 Box::* volatile field = b & 1 ? &Box::width : &Box::height;
  return (box.*method)() + box.*field;
}

CALLED u64 sum(u64 a, u64 b) { return a + b; }
CALLED u64 quotient(u64 a, u64 b) { return a / (b | 1); }
DEVICE u64 (*operations[])(u64, u64) = {sum, quotient, mix, nullptr};
CASE(function_table) { return operations[a % 4] ? operations[a % 4](a, b) : 5; }

DEVICE u32 is_odd(u32 n, u32* trail);
CALLED u32 is_even(u32 n, u32* trail) {
  u32 own[3] = {n, trail[n % 3], 2};
  return n == 0 ? trail[1] : is_odd(n - 1, own) * 3 + own[n % 3];
}
CALLED u32 is_odd(u32 n, u32* trail) { return n == 0 ? 0 : is_even(n - 1, trail) + trail[0]++; }
CALLED u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
CASE(recursion) {
  u32 trail[3] = {u32(b), 1, 2};
  return mix(is_even(a % 9, trail), fibonacci(b % 7));
}
CALLED u64 count_down(u64 n, u64 hash) {
  if (n == 0) return hash;
  [[clang::musttail]] return count_down(n - 1, mix(hash, n));
}
CASE(tail_calls) { return count_down(a % 11, b); }

template <typename F>
CALLED u64 twice(F f, u64 x) {
  return f(f(x));
}
CASE(lambdas) {
  u32 calls = 0;
  const u8 table[5] = {u8(a), u8(b), 3, u8(a >> 9), 5};
  const u64 result = twice([=, &calls](u64 x) { return mix(x, table[x % 5] + ++calls); }, b);
  return result + calls;
}

struct Small {
  u8 a;
  short b;
  bool c;
};
struct Large {
  double scale;
  Small small[9];
  u32 words[70];
};
struct Empty {};
struct alignas(256) Aligned {
  u32 word[2];
};
CALLED Small change(Small s, Empty, signed char by) { return {u8(s.a + by), short(s.b * by), !s.c}; }
CALLED Large change(Large large, u32 at) {
  large.words[at % 70] += large.small[at % 9].b;
  large.scale *= 2;
  return large;
}
CALLED u64 misalignment(const Aligned& x) { return u64(&x) % 256 + x.word[1]; }
CALLED u64 aligned_frame(u32 x) { return misalignment({x, x + 1}); }
CASE(structs_by_value) {
  Large large{double(u32(a))};
  for (u32 i = 0; i < 9; ++i) large.small[i] = change({u8(a), short(b >> i), i < 4}, {}, -i);
  const Large next = change(change(large, a), b);
  return mix(bits(next.scale), mix_bytes(next.words, 280)) + large.words[u32(a) % 70] + aligned_frame(b);
}
template <typename... Numbers>
CALLED u64 many(Numbers... numbers) {
  u64 hash = 0;
  ((hash = mix(hash, bits(numbers))), ...);
  return hash;
}
template <u64... i>
struct Spread {
  DEVICE static u64 call(u64 a) { return many(u8(a >> i)..., (a + i)..., float(u16(a) * i)..., bool(a >> i & 1)...); }
};
CASE(many_arguments) { return Spread<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12>::call(a); }

struct Fields {
  int low : 3;
  u32 middle : 17;
  i64 high : 41;
  bool flag : 1;
};
struct __attribute__((packed)) Packed {
  u8 tag;
  u64 wide;
  u16 narrow : 11;
  u32 rest : 29;
  float real;
};
union Pun {
  u64 whole;
  u16 halves[4];
  u8 bytes[8];
};
CALLED void touch(Packed* packed, volatile Fields* fields) {
  packed->wide += packed->rest;
  packed->narrow -= fields->low;
  fields->high = fields->high >> 3;
  fields->flag = packed->real > 100;
}
CASE(bit_fields_and_unions) {
  Fields fields{int(a % 8) - 4, u32(b & 0x1ffff), i64(a) >> 23, false};
  Packed packed[3] = {};
  packed[b % 3] = {u8(a), b, u16(a & 0x7ff), u32(a >> 35), float(u8(b))};
  touch(&packed[b % 3], &fields);
  Pun pun{a};
  pun.halves[b % 4] = fields.middle;
  pun.bytes[a % 8] ^= fields.flag;
  return mix(mix_bytes(packed, sizeof packed), fields.high) + pun.whole;
}

CALLED u64 fill(u32 count, u64 seed) {
  u32 numbers[count + 1];
  for (u32 i = 0; i <= count; ++i) numbers[i] = seed = mix(seed, i);
  return numbers[seed % (count + 1)] + (count > 4 ? fill(count / 2, seed) : 0) + numbers[count];
}
CASE(variable_arrays) {
  u64 hash = 0;
  u8* kept = static_cast<u8*>(__builtin_alloca(b % 30 + 1));
  kept[b % 30] = a;
  for (u32 round = 0; round < a % 4; ++round) {
    u64 row[b % 7 + round + 1];
    for (u64& x : row) x = hash += fill(a % 13, hash);
    hash ^= row[round];
  }
  return hash + kept[b % 30];
}

CASE(copies_of_any_length) {
  u8 buffer[200];
  for (u32 i = 0; i < 200; ++i) buffer[i] = i * a >> 3;
  __builtin_memmove(buffer + a % 50, buffer + b % 50, (a >> 8) % 100);
  __builtin_memset(buffer + b % 7, a, (b >> 8) % 40);
  __builtin_memcpy(buffer + 130 + a % 5, buffer + 1, (b >> 16) % 60);
  return mix_bytes(buffer, 200);
}

struct Link {
  const Link* next;
  const char* text;
  u32 number;
};
extern DEVICE const Link links[3];
DEVICE const Link links[3] = {{&links[2], "first", 1}, {links, "second" + 2, 20}, {links + 1, "third", 300}};
DEVICE __attribute__((weak)) u32 weak_number = 11;
extern "C" CALLED u32 original(u32 x) { return x * weak_number; }
extern "C" DEVICE u32 other_name(u32) __attribute__((alias("original")));
extern "C" DEVICE __attribute__((weak)) u32 absent(u32);
template <typename T>
DEVICE T largest = T(~T());
CASE(variables_and_aliases) {
  static const u16 primes[] = {2, 3, 5, 7, 11};
  const Link* link = links;
  for (u32 i = 0; i < a % 5; ++i) link = link->next;
  return mix(link->number + link->text[b % 4], other_name(primes[b % 5])) + largest<u16> + (absent ? absent(1) : 2);
}

struct Guard {
  u64& log;
  u32 id;
  DEVICE ~Guard() { log = mix(log, id); }
};
CALLED void wander(u64& log, u64 path) {
  const Guard outer{log, 1};
  for (u32 step = 0; step < 8; ++step, path >>= 3) {
    const Guard inner{log, step};
    switch (path & 7) {
      case 0: continue;
      case 1: return;
      case 2: goto done;
      case 3: log += 3; [[fallthrough]];
      case 4 ... 5: log *= 5; break;
    }
    log ^= path;
  }
done:
  ++log;
}
CASE(destructors_and_jumps) {
  wander(b, a);
  return b;
}
CASE(computed_goto) {
  static void* const labels[] = {&&stop, &&add, &&stir, &&add};
  goto* labels[a & 3];
add:
  b += a;
  goto* labels[(a >>= 2) & 3];
stir:
  b = mix(b, a);
  goto*((a >>= 1) & 4 ? &&add : labels[a & 3]);
stop:
  return b;
}
