#include "import/plan/callee.h"

#include <algorithm>
#include <optional>

#include "import/source.h"
#include "ir/intrinsics.h"

namespace comber::import {
namespace {

using ir::AtomicOp;
using ir::Op;
using source::Opcode;
using B = Builtin;

struct Row {
  template <typename Detail = int>
  constexpr Row(std::string_view text, Builtin kind, Detail detail = 0)
      : size(static_cast<uint8_t>(text.size())), callee{kind, static_cast<uint16_t>(detail)} {
    std::copy(text.begin(), text.end(), name.begin());
  }

  std::array<char, 35> name{};  // Held in place, so that the table needs no relocation at start-up.
  uint8_t size;
  Callee callee;
};

// clang-format off
/// After `llvm.`, or `llvm.experimental.constrained.`.
constexpr Row generic_rows[] = {
    {"lifetime.start", B::ignored}, {"lifetime.end", B::ignored}, {"dbg.value", B::ignored},
    {"dbg.declare", B::ignored}, {"dbg.label", B::ignored}, {"dbg.assign", B::ignored}, {"donothing", B::ignored},
    {"sideeffect", B::ignored}, {"prefetch", B::ignored}, {"var.annotation", B::ignored}, {"fake.use", B::ignored},
    {"pseudoprobe", B::ignored}, {"invariant.end", B::ignored}, {"experimental.noalias.scope.decl", B::declare_scope},
    {"experimental.convergence.entry", B::ignored}, {"experimental.convergence.anchor", B::ignored},
    {"experimental.convergence.loop", B::ignored}, {"invariant.start", B::undefined},
    {"expect", B::first_argument}, {"expect.with.probability", B::first_argument}, {"annotation", B::first_argument},
    {"ptr.annotation", B::first_argument}, {"launder.invariant.group", B::first_argument},
    {"strip.invariant.group", B::first_argument}, {"ssa.copy", B::first_argument},
    {"arithmetic.fence", B::arithmetic_fence}, {"is.constant", B::always_false},
    {"allow.runtime.check", B::always_true}, {"allow.ubsan.check", B::always_true}, {"objectsize", B::object_size},
    {"assume", B::assume}, {"read_register", B::read_register}, {"read_volatile_register", B::read_register},
    {"stacksave", B::stack_save}, {"stackrestore", B::stack_restore}, {"returnaddress", B::always_false},
    {"frameaddress", B::always_false}, {"ubsantrap", B::kept, ir::Intrinsic::trap},
    {"get.dynamic.area.offset", B::always_false}, {"experimental.widenable.condition", B::always_true},
    {"va_start", B::set_argument_list, false}, {"va_copy", B::set_argument_list, true}, {"va_end", B::ignored},
    {"get.fpmode", B::get_float_mode}, {"get.fpenv", B::get_float_environment},
    {"set.fpenv", B::set_float_environment},

    {"smin", B::integer_binary, Op::smin}, {"smax", B::integer_binary, Op::smax},
    {"umin", B::integer_binary, Op::umin}, {"umax", B::integer_binary, Op::umax},
    {"uadd.sat", B::integer_binary, Op::uadd_sat}, {"usub.sat", B::integer_binary, Op::usub_sat},
    {"sadd.sat", B::integer_binary, Op::sadd_sat}, {"ssub.sat", B::integer_binary, Op::ssub_sat},
    {"ctpop", B::count_bits, Op::popcount}, {"ctlz", B::count_bits, Op::leading_zeros},
    {"cttz", B::count_bits, Op::trailing_zeros},
    {"uadd.with.overflow", B::unsigned_overflow, Op::add}, {"sadd.with.overflow", B::signed_overflow, Op::add},
    {"usub.with.overflow", B::unsigned_overflow, Op::sub}, {"ssub.with.overflow", B::signed_overflow, Op::sub},
    {"umul.with.overflow", B::unsigned_overflow, Op::mul}, {"smul.with.overflow", B::signed_overflow, Op::mul},
    {"ushl.sat", B::saturating_shift, false}, {"sshl.sat", B::saturating_shift, true},
    {"ucmp", B::three_way_compare, false}, {"scmp", B::three_way_compare, true},
    {"fshl", B::funnel_shift, true}, {"fshr", B::funnel_shift, false},
    {"abs", B::absolute}, {"bswap", B::swap_bytes}, {"bitreverse", B::reverse_bits},
    {"clmul", B::carryless_product},
    {"umul.fix", B::fixed_product, 0}, {"smul.fix", B::fixed_product, 1},
    {"umul.fix.sat", B::fixed_product, 2}, {"smul.fix.sat", B::fixed_product, 3},
    {"udiv.fix", B::fixed_quotient, 0}, {"sdiv.fix", B::fixed_quotient, 1},
    {"udiv.fix.sat", B::fixed_quotient, 2}, {"sdiv.fix.sat", B::fixed_quotient, 3},
    {"vector.reduce.add", B::reduce_integers, Op::add}, {"vector.reduce.mul", B::reduce_integers, Op::mul},
    {"vector.reduce.and", B::reduce_integers, Op::bit_and}, {"vector.reduce.or", B::reduce_integers, Op::bit_or},
    {"vector.reduce.xor", B::reduce_integers, Op::bit_xor}, {"vector.reduce.smin", B::reduce_integers, Op::smin},
    {"vector.reduce.smax", B::reduce_integers, Op::smax}, {"vector.reduce.umin", B::reduce_integers, Op::umin},
    {"vector.reduce.umax", B::reduce_integers, Op::umax},

    {"fadd", B::float_operation, Op::fadd}, {"fsub", B::float_operation, Op::fsub},
    {"fmul", B::float_operation, Op::fmul}, {"fdiv", B::float_operation, Op::fdiv},
    {"frem", B::float_operation, Op::frem}, {"fma", B::float_operation, Op::fma},
    {"fmuladd", B::multiply_add}, {"fabs", B::float_operation, Op::fabs},
    {"copysign", B::float_operation, Op::copysign}, {"minnum", B::float_operation, Op::fmin},
    {"maxnum", B::float_operation, Op::fmax}, {"minimum", B::float_operation, Op::fminimum},
    {"maximum", B::float_operation, Op::fmaximum}, {"minimumnum", B::number_extremum, Op::fmin},
    {"maximumnum", B::number_extremum, Op::fmax}, {"canonicalize", B::float_operation, Op::fcanonicalize},
    {"floor", B::float_operation, Op::floor}, {"ceil", B::float_operation, Op::ceil},
    {"trunc", B::float_operation, Op::ftrunc}, {"rint", B::round_in_mode},
    {"nearbyint", B::round_in_mode}, {"roundeven", B::float_operation, Op::round_even},
    {"round", B::float_operation, Op::round_away}, {"ldexp", B::float_operation, Op::ldexp},
    {"sqrt", B::float_operation, Op::fsqrt}, {"exp", B::float_operation, Op::exp},
    {"exp2", B::float_operation, Op::exp2}, {"exp10", B::float_operation, Op::exp10},
    {"log", B::float_operation, Op::log}, {"log2", B::float_operation, Op::log2},
    {"log10", B::float_operation, Op::log10}, {"sin", B::float_operation, Op::sin},
    {"cos", B::float_operation, Op::cos}, {"sincos", B::sincos}, {"frexp", B::frexp}, {"modf", B::modf},
    {"powi", B::power_of_integer}, {"pow", B::power}, {"is.fpclass", B::float_class},
    {"fcmp", B::float_compare}, {"fcmps", B::float_compare},
    {"lrint", B::round_to_integer, Op::round_even}, {"llrint", B::round_to_integer, Op::round_even},
    {"lround", B::round_to_integer, Op::round_away}, {"llround", B::round_to_integer, Op::round_away},
    {"fptosi.sat", B::saturate_to_integer, true}, {"fptoui.sat", B::saturate_to_integer, false},
    {"fptosi", B::float_cast, Opcode::fptosi}, {"fptoui", B::float_cast, Opcode::fptoui},
    {"sitofp", B::float_cast, Opcode::sitofp}, {"uitofp", B::float_cast, Opcode::uitofp},
    {"fptrunc", B::float_cast, Opcode::fptrunc}, {"fpext", B::float_cast, Opcode::fpext},
    {"fptrunc.round", B::truncate_with_rounding},
    {"convert.from.fp16", B::half_to_float}, {"convert.to.fp16", B::float_to_half},
    {"vector.reduce.fadd", B::reduce_floats, Op::fadd}, {"vector.reduce.fmul", B::reduce_floats, Op::fmul},
    {"vector.reduce.fmin", B::reduce_floats, Op::fmin}, {"vector.reduce.fmax", B::reduce_floats, Op::fmax},
    {"vector.reduce.fminimum", B::reduce_floats, Op::fminimum},
    {"vector.reduce.fmaximum", B::reduce_floats, Op::fmaximum},
    {"vector.reverse", B::reverse_vector}, {"stepvector", B::step_vector},
    {"vector.extract", B::extract_vector}, {"vector.insert", B::insert_vector},
    {"vector.splice.left", B::splice, false}, {"vector.splice.right", B::splice, true},
    {"experimental.vector.compress", B::compress_vector}, {"get.active.lane.mask", B::lane_mask},
    {"experimental.cttz.elts", B::first_set_lane}, {"vector.partial.reduce.add", B::partial_sum},
    {"tan", B::needs_library}, {"asin", B::needs_library}, {"acos", B::needs_library}, {"atan", B::needs_library},
    {"atan2", B::needs_library}, {"sinh", B::needs_library}, {"cosh", B::needs_library},
    {"tanh", B::needs_library}, {"sincospi", B::needs_library},

    {"ptrmask", B::mask_pointer}, {"memcpy", B::memory_copy}, {"memcpy.inline", B::memory_copy},
    {"memmove", B::memory_move}, {"memset", B::memory_set}, {"memset.inline", B::memory_set},
    {"masked.load", B::masked_load}, {"masked.gather", B::masked_load},
    {"masked.store", B::masked_store}, {"masked.scatter", B::masked_store},
    {"masked.expandload", B::masked_load, true}, {"masked.compressstore", B::masked_store, true},
    {"experimental.memset.pattern", B::memory_pattern}, {"load.relative", B::load_relative},
};

/// After `llvm.amdgcn.`.
constexpr Row target_rows[] = {
    {"workitem.id.x", B::input, Input::workitem_id_x}, {"workgroup.id.x", B::input, Input::workgroup_id_x},
    {"workitem.id.y", B::input, Input::workitem_id_y}, {"workgroup.id.y", B::input, Input::workgroup_id_y},
    {"workitem.id.z", B::input, Input::workitem_id_z}, {"workgroup.id.z", B::input, Input::workgroup_id_z},
    {"dispatch.ptr", B::input, Input::dispatch_ptr}, {"queue.ptr", B::input, Input::queue_ptr},
    {"kernarg.segment.ptr", B::input, Input::kernarg_ptr}, {"implicitarg.ptr", B::input, Input::implicitarg_ptr},
    {"dispatch.id", B::input, Input::dispatch_id}, {"wavefrontsize", B::wave_size},
    {"groupstaticsize", B::static_lds_size}, {"unreachable", B::unreachable}, {"dead", B::undefined},
    {"perm", B::dword_operation, Op::perm}, {"icmp", B::compare_integer_lanes}, {"fcmp", B::compare_float_lanes},
    {"rcp", B::float_operation, Op::hw_rcp}, {"rsq", B::float_operation, Op::hw_rsq},
    {"sqrt", B::float_operation, Op::hw_sqrt}, {"exp2", B::float_operation, Op::hw_exp2},
    {"log", B::float_operation, Op::hw_log2}, {"sin", B::float_operation, Op::hw_sin},
    {"cos", B::float_operation, Op::hw_cos}, {"fract", B::float_operation, Op::hw_fract},
    {"fmed3", B::float_operation, Op::hw_med3}, {"div.fixup", B::float_operation, Op::div_fixup},
    {"frexp.mant", B::float_operation, Op::frexp_mantissa}, {"frexp.exp", B::float_operation, Op::frexp_exponent},
    {"class", B::float_class}, {"div.scale", B::div_scale}, {"div.fmas", B::div_fmas},
    {"ubfe", B::dword_operation, Op::ubfe}, {"sbfe", B::dword_operation, Op::sbfe},
    {"is.shared", B::is_in_space, Space::lds}, {"is.private", B::is_in_space, Space::scratch},
    {"addrspacecast.nonnull", B::cast_non_null}, {"make.buffer.rsrc", B::make_descriptor},
    {"kill", B::end_lanes}, {"wqm.demote", B::end_lanes}, {"s.cluster.barrier", B::cluster_barrier},
    {"cluster.id.x", B::cluster_id, Input::workgroup_id_x}, {"cluster.id.y", B::cluster_id, Input::workgroup_id_y},
    {"cluster.id.z", B::cluster_id, Input::workgroup_id_z}, {"cluster.workgroup.id.x", B::cluster_field},
    {"cluster.workgroup.id.y", B::cluster_field}, {"cluster.workgroup.id.z", B::cluster_field},
    {"cluster.workgroup.max.id.x", B::cluster_field}, {"cluster.workgroup.max.id.y", B::cluster_field},
    {"cluster.workgroup.max.id.z", B::cluster_field}, {"cluster.workgroup.max.flat.id", B::cluster_field},
    {"cluster.workgroup.flat.id", B::cluster_field},
    {"cooperative.atomic.load.32x4B", B::cooperative_load, 4}, {"cooperative.atomic.store.32x4B", B::cooperative_store, 4},
    {"cooperative.atomic.load.16x8B", B::cooperative_load, 8}, {"cooperative.atomic.store.16x8B", B::cooperative_store, 8},
    {"cooperative.atomic.load.8x16B", B::cooperative_load, 16},
    {"cooperative.atomic.store.8x16B", B::cooperative_store, 16},
    {"global.atomic.csub", B::pointer_atomic, AtomicOp::usub_sat},
    {"atomic.cond.sub.u32", B::pointer_atomic, AtomicOp::usub_cond},
    {"global.load.lds", B::pointer_to_lds}, {"load.to.lds", B::pointer_to_lds},
    {"global.atomic.fmin.num", B::pointer_atomic, AtomicOp::fmin},
    {"global.atomic.fmax.num", B::pointer_atomic, AtomicOp::fmax},
    {"flat.atomic.fmin.num", B::pointer_atomic, AtomicOp::fmin},
    {"flat.atomic.fmax.num", B::pointer_atomic, AtomicOp::fmax},
    {"global.load.async.to.lds.b8", B::async_to_lds, 1}, {"global.load.async.to.lds.b32", B::async_to_lds, 4},
    {"global.load.async.to.lds.b64", B::async_to_lds, 8}, {"global.load.async.to.lds.b128", B::async_to_lds, 16},
    {"cluster.load.async.to.lds.b8", B::cluster_to_lds, 1}, {"cluster.load.async.to.lds.b32", B::cluster_to_lds, 4},
    {"cluster.load.async.to.lds.b64", B::cluster_to_lds, 8}, {"cluster.load.async.to.lds.b128", B::cluster_to_lds, 16},
    {"global.store.async.from.lds.b8", B::async_from_lds, 1},
    {"global.store.async.from.lds.b32", B::async_from_lds, 4},
    {"global.store.async.from.lds.b64", B::async_from_lds, 8},
    {"global.store.async.from.lds.b128", B::async_from_lds, 16},
};

/// After `llvm.amdgcn.`, `raw.` or `struct.`, and perhaps `ptr.`.
constexpr Row buffer_rows[] = {
    {"buffer.load", B::buffer_load, false}, {"atomic.buffer.load", B::buffer_load, true},
    {"buffer.store", B::buffer_store}, {"buffer.load.lds", B::buffer_to_lds},
    {"buffer.atomic.swap", B::buffer_atomic, AtomicOp::exchange},
    {"buffer.atomic.cmpswap", B::buffer_atomic, AtomicOp::compare_exchange},
    {"buffer.atomic.add", B::buffer_atomic, AtomicOp::add}, {"buffer.atomic.sub", B::buffer_atomic, AtomicOp::sub},
    {"buffer.atomic.and", B::buffer_atomic, AtomicOp::bit_and}, {"buffer.atomic.or", B::buffer_atomic, AtomicOp::bit_or},
    {"buffer.atomic.xor", B::buffer_atomic, AtomicOp::bit_xor}, {"buffer.atomic.smin", B::buffer_atomic, AtomicOp::smin},
    {"buffer.atomic.smax", B::buffer_atomic, AtomicOp::smax}, {"buffer.atomic.umin", B::buffer_atomic, AtomicOp::umin},
    {"buffer.atomic.umax", B::buffer_atomic, AtomicOp::umax}, {"buffer.atomic.inc", B::buffer_atomic, AtomicOp::inc_wrap},
    {"buffer.atomic.dec", B::buffer_atomic, AtomicOp::dec_wrap}, {"buffer.atomic.fadd", B::buffer_atomic, AtomicOp::fadd},
    {"buffer.atomic.fmin", B::buffer_atomic, AtomicOp::fmin}, {"buffer.atomic.fmax", B::buffer_atomic, AtomicOp::fmax},
    {"buffer.atomic.cond.sub.u32", B::buffer_atomic, AtomicOp::usub_cond},
    {"buffer.atomic.sub.clamp.u32", B::buffer_atomic, AtomicOp::usub_sat},
};
// clang-format on

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<Callee> find_row(std::span<const Row> rows, std::string_view name) {
  for (const Row& row : rows) {
    if (std::string_view(row.name.data(), row.size) == name) return row.callee;
  }
  return std::nullopt;
}

/// Whether a component of a name is a mangled type, such as `i32`, `v4bf16` or `p1`.
bool is_type_suffix(std::string_view text) {
  if (text.starts_with("sl_") || text.starts_with("s_")) return true;
  consume(text, "b");
  return text.size() >= 2 && std::string_view("ifvpa").find(text[0]) != std::string_view::npos && text[1] >= '0' &&
         text[1] <= '9';
}

/// Empty if the name does not end with a type.
std::string_view without_type_suffix(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos && is_type_suffix(name.substr(dot + 1)) ? name.substr(0, dot)
                                                                               : std::string_view();
}

}  // namespace

bool involves_helper_lanes(std::string_view name) {
  if (!consume(name, "llvm.amdgcn.")) return false;
  if (const std::string_view stem = without_type_suffix(name); !stem.empty()) name = stem;
  return name == "wqm" || name == "strict.wqm" || name == "wqm.demote" || name == "ps.live" || name == "live.mask";
}

Callee classify(std::string_view name) {
  if (name == "printf") return {B::printf};
  if (name == "__printf_alloc") return {B::printf_record};
  if (!consume(name, "llvm.")) return {};
  if (name.starts_with("vector.interleave")) return {B::interleave};
  if (name.starts_with("vector.deinterleave")) return {B::deinterleave};
  const bool constrained = consume(name, "experimental.constrained.");
  const bool is_target = consume(name, "amdgcn.");
  std::string_view rest = name;
  const bool indexed = consume(rest, "struct.");
  const bool is_buffer = is_target && (indexed || consume(rest, "raw."));
  if (is_buffer) consume(rest, "ptr.");
  const std::span<const Row> rows = is_buffer   ? std::span<const Row>(buffer_rows)
                                    : is_target ? std::span<const Row>(target_rows)
                                                : generic_rows;
  for (std::string_view stem = is_buffer ? rest : name; !stem.empty(); stem = without_type_suffix(stem)) {
    if (const std::optional<Callee> found = find_row(rows, stem))
      return {found->kind, found->detail, constrained, indexed};
  }
  for (std::string_view stem = name; !stem.empty(); stem = without_type_suffix(stem)) {
    if (const auto kept = ir::find_intrinsic(stem)) return {B::kept, static_cast<uint16_t>(*kept)};
  }
  const bool is_graphics = name.starts_with("image.") || name.starts_with("exp.") || name.starts_with("interp.");
  return {is_target && is_graphics ? B::graphics : B::unknown};
}

}  // namespace comber::import
