// What inlining and the passes after it meet: clean-ups, copies, references, counted loops and stack lifetimes.
#include "cases.h"
#define FORCE DEVICE inline __attribute__((always_inline))

struct Guard {
  u64* h;
  u64 k;

  DEVICE ~Guard() { *h = mix(*h, k); }
};

CASE(cleanups) {
  u64 h = a;
  for (u32 i = 0; i < (a & 7); ++i) {
    Guard g{&h, i};
    for (u32 j = 0; j < 3; ++j) {
      Guard k{&h, j + b};
      if ((h & 7) == 1) continue;
      if ((h & 7) == 2) break;
      if ((h & 31) == 3) return h;
      if ((h & 15) == 4) goto out;
      switch (h >> 8 & 3) {
        case 0: continue;
        case 1: h ^= 5; break;
        case 2: {
          Guard z{&h, 9};
          if (b & 1) continue;
        }
      }
    }
    h += 3;
  }
out:
  return h;
}

struct Big {
  u32 v[40];
};

DEVICE static u64 bump(Big x, u32 i) {
  x.v[i % 40] += 7;
  return mix_bytes(&x, 160);
}

DEVICE static Big make(u64 a) {
  Big r;
  for (u32 i = 0; i < 40; ++i) r.v[i] = a >> i;
  return r;
}

DEVICE static Big flip(const Big& x) {
  Big r;
  for (u32 i = 0; i < 40; ++i) r.v[i] = x.v[39 - i] + i;
  return r;
}

CASE(by_value) {
  Big x = make(a);
  u64 h = 0;
  for (u32 i = 0; i < (b & 3) + 1; ++i) {
    h = mix(h, bump(x, b + i));
    x = flip(x);
  }
  return h + x.v[b % 40];
}

DEVICE static u64 sum(int n, ...) {
  __builtin_va_list l;
  __builtin_va_start(l, n);
  u64 h = 0;
  while (n--) h = mix(h, __builtin_va_arg(l, u64));
  __builtin_va_end(l);
  return h;
}

CASE(varargs) {
  u64 h = 0;
  for (int i = 0; i < 3; ++i) h = sum(i + 1, a, b, h) + sum(a & 1, h);
  return h;
}

CASE(punning) {
  union {
    u64 w[40];
    u32 d[80];
    u16 s[160];
    u8 c[320];
    signed char sc[320];
  } u;

  for (u32 i = 0; i < 40; ++i) u.w[i] = a * i + b;
  u32 k = a % 30;
  u64 h = 0;
  u8* p = u.c + 8 * k;
  for (int r = 0; r < 2; ++r) {
    u64 t;
    __builtin_memcpy(&t, p, 8);
    h = mix(h, t);
    p[3] = b;
    __builtin_memcpy(&t, p, 8);
    h = mix(h, t);
    __builtin_memcpy(p + 2, &h, 8);
    __builtin_memcpy(&t, p + 6, 4);
    h = mix(h, t);
    __builtin_memcpy(&t, p + 4, 4);
    h = mix(h, t);
    h = mix(h, p[5]);
    h = mix(h, (signed char)p[5]);
    u.c[b % 320] = 1;
    h = mix(h, p[5]);
    __builtin_memmove(p + 4, p, 24);
    __builtin_memcpy(&t, p + 8, 8);
    h = mix(h, t);
  }
  return h;
}

template <class T>
DEVICE const T& lesser(const T& x, const T& y) {
  return y < x ? y : x;
}

template <class T>
DEVICE T& pick(bool c, T& x, T& y) {
  return c ? x : y;
}

CASE(references) {
  signed char p = a, q = b;
  short s = a >> 8, t = b >> 8;
  u64 x = a, y = b;
  u64 h = lesser(p, q) + lesser(s, t);
  for (int i = 0; i < 3; ++i) {
    pick(h & 1, x, y) += h;
    h = mix(h, lesser(x, y));
    pick(h & 2, p, q) ^= h;
    h += pick(h & 4, p, q);
  }
  return h + x - y;
}

DEVICE static const signed char table[] = {-1, 2, -3, 4, -128, 127, 0, 9};

DEVICE static const struct __attribute__((packed)) {
  u8 a;
  u64 b;
  short c;
} odd[2] = {{1, 0x1122334455667788, -5}, {2, 7, 300}};

DEVICE static const u32 zeros[9] = {};

CASE(constants) {
  u64 h = a;
  for (int i = 0; i < 8; ++i) h = mix(h, table[i] + zeros[i]);
  for (auto& o : odd) h = mix(mix(h, o.a), o.b + o.c);
  for (const char* s = "hello"; *s; ++s) h = mix(h, *s);
  return h;
}

CASE(counters) {
  u64 h = a;
  u32 v[64];
  for (u8 i = 250; i != 4; ++i) h = mix(h, i);
  for (signed char i = 5; i > -4; i -= 2) h = mix(h, i);
  for (u32 i = 64; i--;) v[i] = h >> (i & 31);
  for (u32* p = v + 63; p > v; p -= 3) h += *p;
  for (u32 *p = v, *e = v + (a & 63); p != e; ++p) h ^= *p + 1;
  for (i64 i = b & 63; i >= 0; --i) h += v[i];
  for (u32 i = a & 7; i <= (b & 31); i += 2) {
    v[i + 2] += v[i];
  }
  u32 x = 0, y = 1;
  for (u32 i = 0; i < (b & 15); ++i) {
    u32 t = x;
    x = y;
    y = t + v[i];
  }
  for (u32 i = 0; i < 4; ++i)
    for (u32 j = i; j < 4; ++j)
      for (u32 k = 0; k < j; ++k) {
        if (v[k] & 1) break;
        h = mix(h, v[i + j]);
      }
  return h + x + 3 * y + v[a % 34];
}

DEVICE static u64 irreducible(u64 a, u64 b) {
  u32 n = 0;
  if (a & 1) goto mid;
top:
  a = mix(a, b);
mid:
  b += a;
  if (++n < 4) goto top;
  return b;
}

DEVICE static u64 duff(u64 h, u32 n) {
  u32 k = (n + 3) / 4;
  switch (n % 4) {
    case 0: do { h = mix(h, 1);
        case 3: h += 2;
        case 2: h *= 3;
        case 1: h ^= 4;
      } while (--k);
  }
  return h;
}

DEVICE static u64 twice(u64 a) { return a * 2 + 1; }

CASE(odd_graphs) {
  u64 h = twice(a), n = 0;
  if (b & 2) goto in;
  while (h & 3 && ++n < 5) {
    h = twice(h) >> 3;
  in:
    for (int i = 0; i < 3; ++i) h += twice(i);
    h >>= 1;
  }
  return h + irreducible(a, b) + duff(a, b % 9 + 1);
}

FORCE u32 scratch(u32 x) {
  u32 t[300];
  for (u32 i = 0; i < 4; ++i) t[(x + i) % 300] = x * i;
  return t[(x + 2) % 300];
}

FORCE u32 outer(u32 x, u32* o) {
  u32 t[280];
  t[x % 280] = x;
  o[x % 7] += scratch(x);
  u32 r = scratch(o[x % 7]);
  return r + t[x % 280];
}

CASE(lifetimes) {
  u32 o[290] = {};
  u64 h = 0;
  for (u32 i = 0; i < (a & 3); ++i) {
    h += outer(a + i, o);
    if (h & 1) continue;
    u32 z[270];
    z[b % 270] = outer(b, o);
    h += outer(h, o) + z[b % 270];
  }
  return h + o[b % 7];
}

struct Base {
  DEVICE virtual u64 f(u64 x) const { return x + 1; }
};

struct Derived : Base {
  u64 k;

  DEVICE Derived(u64 k) : k(k) {}

  DEVICE u64 f(u64 x) const override { return mix(x, k); }
};

DEVICE static u64 through(const Base& o, u64 x) { return o.f(x); }

DEVICE static u64 apply(u64 (*f)(u64), u64 x) { return f(x); }

DEVICE static u64 fib(u32 n) { return n < 2 ? twice(n) : fib(n - 1) + fib(n - 2); }

DEVICE static u64 wrap(u32 n) { return fib(n % 6); }

CASE(indirect) {
  Base x;
  Derived y(b);
  return through(a & 1 ? x : y, a) + through(y, b) + apply(twice, a) + wrap(a);
}

DEVICE static u64 vla(u32 n, u64 a) {
  u64 t[n];
  for (u32 i = 0; i < n; ++i) t[i] = twice(a + i);
  return t[a % n];
}

CASE(dynamic) {
  u64 h = a;
  for (int i = 0; i < 3; ++i) h = vla(b % 5 + 1, h);
  return h;
}

DEVICE static bool is_odd(u64 a) { return a & 1; }

DEVICE static bool safe(u32 a, u32 b) { return b != 0 && a / b > 3; }

DEVICE static signed char narrow(signed char c, bool d) {
  if (d) return -c;
  return c >> 1;
}

CASE(conditions) {
  int s = a, n = b & 63;
  u64 h = 0;
  if (n < 31 && (1 << n) > (s & 255)) h = 1;
  if (s == 0x7fffffff || s + 1 > 5) h += 2;
  if (safe(a, b & 3) || (is_odd(a) && !is_odd(b))) h += 4;
  return h + 8 * narrow(narrow(a, is_odd(b)), is_odd(a));
}

CASE(linked) {
  struct N {
    N* next;
    u64 v;
  } n[4];

  for (int i = 0; i < 4; ++i) n[i] = {i < 3 ? &n[i + 1] : nullptr, a + i};
  if (b & 1) n[1].next = &n[3];
  u64 h = 0;
  for (N* p = n; p; p = p->next) {
    h = mix(h, p->v);
    n[3].v ^= h;
  }
  u64 x = a, y = b, *p = &x, *q = &y;
  for (u32 i = 0; i < (a & 3); ++i) {
    *p += *q;
    u64* t = p;
    p = q;
    q = t;
  }
  return h + x * 3 + y;
}

CASE(tagged) {
  u64 v[6] = {a, b, 3, 4, 5, 6};
  u64 t = (u64)&v[1] | 1;
  u64 first = v[1];
  *(u64*)(t & ~7ul) += 5;
  u64* up = (u64*)(((u64)v + 15) & ~7ul);
  *up ^= 1;
  return first + v[1] * 3;
}

typedef _Float16 h2 __attribute__((ext_vector_type(3)));

DEVICE static h2 addh(h2 x, _Float16 y, bool c) {
  if (c) return x + y;
  return x;
}

DEVICE static __int128 wide(__int128 x, u8 s) {
  if (s & 1) return x << (s & 63);
  return x * x;
}

CASE(types) {
  h2 v = {(_Float16)(a & 7), 2, (_Float16)(b & 15)};
  for (u32 i = 0; i < (a & 3); ++i) v = addh(v, i, b >> i & 1);
  __int128 w = wide(a >> 2, b);
  return (u64)(v.x + v.y * v.z) + (u64)(w >> 64) + (u64)w;
}
