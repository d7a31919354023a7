#include "opt/byte_permutes.h"

#include <array>
#include <optional>

#include "ir/match.h"

namespace comber::opt {
namespace {

constexpr unsigned max_depth = 4;
constexpr uint32_t zero_selector = 12;

struct Byte {
  Value source = no_value;  ///< None for a zero.
  uint32_t index = 0;
};

struct Shuffle {
  std::array<Byte, 4> bytes;
  unsigned saved = 0;  ///< Instructions that would go.
};

class Tracer : ir::Matcher {
 public:
  Tracer(ir::Builder& builder, std::span<const uint32_t> uses)
      : Matcher(builder.function()), b_(builder), uses_(uses) {}

  Value run(Value root) {
    const Value x = arg(root, 0);
    const Value y = arg(root, 1);
    const bool is_pack = is(root, Op::pack16);
    if (!is_pack && !united(opaque(x), opaque(y))) return no_value;
    // Selection fuses a shift or a mask into an `or`, and takes halves from either end for a pack.
    const auto fuses = [&](Value side) { return is(side, Op::shl) || is(side, Op::bit_and) || is(side, Op::bit_or); };
    const unsigned least_saved = is_pack || fuses(x) || fuses(y) ? 2 : 1;
    for (unsigned depth = max_depth; depth > 0; --depth) {
      for (const auto& [left, right] : {std::pair{depth, depth}, std::pair{0U, depth}, std::pair{depth, 0U}}) {
        const Shuffle second = trace(y, right, true);
        const std::optional<Shuffle> whole = united(trace(x, left, true), is_pack ? shifted(second, 2) : second);
        if (!whole || whole->saved < least_saved) {
          if (left == right) return no_value;
          continue;
        }
        if (const Value result = build(*whole); result != no_value) return result;
      }
    }
    return no_value;
  }

 private:
  [[nodiscard]] Shuffle opaque(Value value) const {
    Shuffle result;
    for (uint32_t i = 0; i < 4; ++i) {
      if ((most(value) >> i * 8 & 0xff) != 0) result.bytes[i] = {value, i};
    }
    return result;
  }

  static Shuffle shifted(const Shuffle& from, int up) {
    Shuffle result{{}, from.saved};
    for (int i = 0; i < 4; ++i) {
      if (i - up >= 0 && i - up < 4) result.bytes[i] = from.bytes[i - up];
    }
    return result;
  }

  static std::optional<Shuffle> masked(Shuffle from, uint64_t mask, uint64_t possible) {
    for (unsigned i = 0; i < 4; ++i) {
      const uint64_t byte = uint64_t{0xff} << i * 8;
      if ((mask & byte) == 0) {
        from.bytes[i] = {};
      } else if ((~mask & possible & byte) != 0) {
        return std::nullopt;
      }
    }
    return from;
  }

  static std::optional<Shuffle> united(Shuffle a, const Shuffle& b) {
    for (unsigned i = 0; i < 4; ++i) {
      if (b.bytes[i].source == no_value) continue;
      if (a.bytes[i].source != no_value) return std::nullopt;
      a.bytes[i] = b.bytes[i];
    }
    a.saved += b.saved;
    return a;
  }

  [[nodiscard]] Shuffle trace(Value value, unsigned depth, bool user_dies) const {
    const bool dies = user_dies && value < uses_.size() && uses_[value] == 1;
    if (is(value, Op::trunc16)) return *masked(trace(arg(value, 0), depth, dies), 0xffff, 0);
    const bool is_near = depth != 0 && function_[value].block == b_.block() && is(value, function_[value].op);
    std::optional<Shuffle> result = is_near ? look_inside(value, depth - 1, dies) : std::nullopt;
    if (!result) return opaque(value);
    result->saved += dies ? 1 : 0;
    return *result;
  }

  [[nodiscard]] std::optional<Shuffle> look_inside(Value value, unsigned depth, bool dies) const {
    const auto inner = [&](unsigned position) { return trace(arg(value, position), depth, dies); };
    const auto whole_bytes = [&](unsigned position) {
      return is_constant(arg(value, position)) && bits(arg(value, position)) % 8 == 0;
    };
    const auto count = [&](unsigned position) { return static_cast<int>(bits(arg(value, position)) % 32 / 8); };
    switch (function_[value].op) {
      case Op::zext: return type(arg(value, 0)) == Type::b16 ? std::optional(inner(0)) : std::nullopt;
      case Op::pack16: return united(inner(0), shifted(inner(1), 2));
      case Op::bit_and:
        return is_constant(arg(value, 1)) ? masked(inner(0), immediate(value), most(arg(value, 0))) : std::nullopt;
      case Op::bit_or: return united(inner(0), inner(1));
      case Op::shl: return whole_bytes(1) ? std::optional(shifted(inner(0), count(1))) : std::nullopt;
      case Op::lshr: return whole_bytes(1) ? std::optional(shifted(inner(0), -count(1))) : std::nullopt;
      case Op::fshr:
        return whole_bytes(2) ? united(shifted(inner(0), 4 - count(2)), shifted(inner(1), -count(2))) : std::nullopt;
      case Op::ubfe:
        if (!whole_bytes(1) || !whole_bytes(2)) return std::nullopt;
        return masked(shifted(inner(0), -count(1)), low_mask(count(2) * 8), 0);
      case Op::perm:
        return is_constant(arg(value, 2)) ? permuted(inner(0), inner(1), bits(arg(value, 2))) : std::nullopt;
      default: return std::nullopt;
    }
  }

  static std::optional<Shuffle> permuted(const Shuffle& high, const Shuffle& low, uint64_t selector) {
    Shuffle result{{}, high.saved + low.saved};
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned pick = selector >> i * 8 & 0xff;
      if (pick >= 8 && pick != zero_selector) return std::nullopt;
      if (pick < 8) result.bytes[i] = (pick < 4 ? low : high).bytes[pick % 4];
    }
    return result;
  }

  Value build(const Shuffle& shuffle) {
    std::array sources{no_value, no_value};
    uint32_t selector = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const Byte& byte = shuffle.bytes[i];
      uint32_t pick = zero_selector;
      if (byte.source != no_value) {
        const unsigned side = sources[0] == no_value || sources[0] == byte.source ? 0 : 1;
        if (type(byte.source) != Type::b32 || (sources[side] != no_value && sources[side] != byte.source))
          return no_value;
        sources[side] = byte.source;
        pick = side * 4 + byte.index;
      }
      selector |= pick << i * 8;
    }
    if (sources[0] == no_value) return b_.b32(0);
    if (selector == 0x03020100) return sources[0];
    return b_.ternary(Op::perm, sources[sources[1] == no_value ? 0 : 1], sources[0], b_.b32(selector));
  }

  ir::Builder& b_;
  std::span<const uint32_t> uses_;
};

}  // namespace

Value form_permute(ir::Builder& builder, std::span<const uint32_t> uses, Value root) {
  return Tracer(builder, uses).run(root);
}

}  // namespace comber::opt
