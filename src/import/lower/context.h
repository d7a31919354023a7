#pragma once

#include <vector>

#include "import/lower/integers.h"
#include "import/lower/objects.h"
#include "import/lower/parts.h"
#include "import/lower/source_function.h"

namespace comber::import {

/// The offsets from its object's start that a pointer may have, both included.
struct OffsetRange {
  int32_t low = 1;
  int32_t high = 0;

  [[nodiscard]] bool is_known() const { return low <= high; }
  /// Unknown if this is, or if the result would not fit.
  [[nodiscard]] OffsetRange moved(int64_t least, int64_t most) const {
    constexpr unsigned width = 31;  // Leaves room for an access's size.
    if (!is_known() || !fits_signed(least, 40) || !fits_signed(most, 40)) return {};
    if (!fits_signed(low + least, width) || !fits_signed(high + most, width)) return {};
    return {static_cast<int32_t>(low + least), static_cast<int32_t>(high + most)};
  }
};

/// What a node becomes. The parts belong to the Packer.
class Lowered {
 public:
  Lowered() = default;
  Lowered(Parts parts, OffsetRange offsets = {}) : range(offsets), first_(parts.data()), count_(parts.size()) {}
  [[nodiscard]] Parts parts() const { return {first_, count_}; }

  OffsetRange range;  ///< Of a pointer.

 private:
  const Part* first_ = nullptr;
  size_t count_ = 0;
};

/// The core that every module of lowering uses: the source function, the builders, and the table of lowered values.
/// A constant is in no table, and is lowered again at each use.
class Context : public SourceFunction {
 public:
  /// A constant expression is lowered as its instruction is, which takes the modules above this one.
  using LowerExpression = Lowered (*)(Context&, const Node&);

  Context(ModulePlan& module_plan, uint32_t index, ir::Function& result, LowerExpression lower_expression);

  void define(Ref ref, Lowered value) { values_[ref] = value; }
  /// Of an argument or an instruction; empty until it is defined.
  [[nodiscard]] Parts lowered(Ref ref) const { return values_[ref].parts(); }
  Parts parts(Ref ref) { return source::is_constant(ref) ? lower_constant(ref) : lowered(ref); }
  Parts parts(const Node& user, unsigned index) { return parts(operand(user, index)); }
  /// An integer operand of at most 64 bits, zero-extended or cut to a b32.
  ir::Value dword(const Node& user, unsigned index);
  OffsetRange range_of(Ref pointer);
  /// A value that is all zeros, or all undefined.
  Parts filled(TypeId type, bool zero);

  FunctionInfo& info;
  ir::Function& function;
  ir::Builder b;
  Packer packer{b};
  Integers integers{b, packer};
  Objects objects;

 private:
  Parts lower_constant(Ref ref);
  Parts lower_global(uint32_t index);
  Parts lds_address(uint32_t index, uint32_t address);

  std::vector<Lowered> values_;
  LowerExpression lower_expression_;
};

}  // namespace comber::import
