#include "ir/text_fields.h"

#include <array>
#include <bit>

namespace comber::ir {
namespace {

template <typename... Words>
constexpr std::array<std::string_view, sizeof...(Words)> words(Words... list) {
  return {list...};
}

constexpr auto spaces = words("flat", "global", "gds", "lds", "constant", "scratch", "buffer");
constexpr auto orderings = words("not_atomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst");
constexpr auto scopes = words("single_thread", "wavefront", "workgroup", "cluster", "agent", "system");
constexpr auto atomic_ops =
    words("exchange", "compare_exchange", "add", "sub", "bit_and", "bit_or", "bit_xor", "nand", "smin", "smax", "umin",
          "umax", "inc_wrap", "dec_wrap", "usub_cond", "usub_sat", "fadd", "fsub", "fmin", "fmax", "fminimum",
          "fmaximum", "pk_fadd_f16", "pk_fadd_bf16");
constexpr auto int_predicates = words("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge");
constexpr auto float_predicates = words("never", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt",
                                        "uge", "ult", "ule", "une", "always");
constexpr auto inputs = words("workitem_id_x", "workitem_id_y", "workitem_id_z", "workgroup_id_x", "workgroup_id_y",
                              "workgroup_id_z", "dispatch_ptr", "queue_ptr", "kernarg_ptr", "implicitarg_ptr",
                              "dispatch_id", "flat_scratch_init", "wave_scratch_offset", "lds_kernel_id");
constexpr auto flag_words =
    words("divergent", "nuw", "nsw", "exact", "no_nans", "no_infinities", "no_signed_zeros", "reciprocal", "contract",
          "approximate", "reassociate", "reads_mode", "may_raise", "needs_denormals", "assumed");
/// From `is_volatile` on.
constexpr auto access_words =
    words("volatile", "nontemporal", "invariant", "one_address_space", "known_range", "no_fine_grained", "no_remote",
          "ignore_denormal_mode", "not_scratch", "fences_only_lds", "fences_only_global", "awaited_by_mark");
constexpr auto image_kinds = words("load", "store", "atomic", "sample", "gather", "lod_query", "size_query",
                                   "fragment_load", "ray", "buffer_load");
constexpr auto image_atomics =
    words("none", "swap", "cmpswap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor", "inc", "dec",
          "fcmpswap", "fmin", "fmax", "fadd", "pk_add_f16", "pk_add_bf16");
constexpr auto image_parts = words("texel_offset", "bias", "compare", "gradients", "level", "clamp", "level_zero",
                                   "coarse", "g16", "packed", "sign", "horizontal", "wide_node", "two_nodes", "bvh8");
constexpr auto image_dimensions = words("1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa");
constexpr auto image_flags = words("unorm", "da", "r128", "a16", "d16", "tfe", "lwe");
constexpr auto function_kinds = words("kernel", "callable", "shader");
constexpr auto wishes = words("usual", "never", "always");
constexpr auto linkages = words("internal", "external", "weak");
constexpr auto visibilities = words("normal", "hidden", "protected");
constexpr Fields::Style hex{.is_hex = true};

template <typename Set>
void visit_bits(Fields& fields, Set& set, std::span<const std::string_view> names, Set first) {
  auto bit = to_bits(first);
  for (const std::string_view name : names) {
    bool is_set = has_any(set, static_cast<Set>(bit));
    fields.flag(name, is_set);
    if (is_set) set |= static_cast<Set>(bit);
    bit <<= 1;
  }
}

void visit_triple(Fields& fields, std::string_view prefix, std::optional<std::array<uint32_t, 3>>& triple) {
  std::array<uint32_t, 3> sizes = triple.value_or(std::array<uint32_t, 3>{});
  fields.prefix = prefix;
  fields.number("x", sizes[0]);
  fields.number("y", sizes[1]);
  fields.number("z", sizes[2]);
  fields.prefix = {};
  if (sizes[0] != 0) triple = sizes;
}

void visit_access(Fields& fields, MemoryAccess& access, AccessFlag implied, unsigned usual_bytes) {
  access.flags |= implied;
  if (fields.prefix.empty()) fields.number("", access.space, Space::flat, {spaces});
  fields.number("", access.ordering, Ordering::not_atomic, {orderings});
  fields.number("scope", access.scope, Scope::system, {scopes});
  fields.number("bytes", access.bytes, static_cast<uint16_t>(usual_bytes));
  uint64_t alignment = uint64_t{1} << access.align_log2;
  fields.number("align", alignment, 1);
  access.align_log2 = static_cast<uint8_t>(std::countr_zero(alignment) % 64);
  visit_bits(fields, access.flags, access_words, AccessFlag::is_volatile);
  fields.number("object", access.object);
  fields.number("begin", access.begin);
  fields.number("end", access.end);
  fields.number("base", access.base);
  fields.number("displacement", access.displacement);
  fields.number("alias", access.alias_scopes, 0, hex);
  fields.number("noalias", access.noalias_scopes, 0, hex);
}

/// Gives what the operation does to memory.
AccessFlag visit_image(Fields& fields, ImageOperation& operation, ImageControl& control) {
  fields.number("kind", operation.kind, ImageKind::load, {image_kinds});
  fields.number("op", operation.atomic, ImageAtomic::none, {image_atomics});
  visit_bits(fields, operation.parts, image_parts, ImagePart::offset);
  fields.number("dim", control.dimension, ImageDimension::d1, {image_dimensions});
  fields.number("dmask", control.dmask, 0, hex);
  visit_bits(fields, control.flags, image_flags, ImageFlag::unnormalised);
  return (operation.kind == ImageKind::store ? AccessFlag::none : AccessFlag::load) |
         (operation.has_data() ? AccessFlag::store : AccessFlag::none);
}

}  // namespace

void visit(Fields& fields, Symbol& symbol) {
  fields.number("", symbol.linkage, Linkage::external, {linkages});
  fields.number("", symbol.visibility, Visibility::normal, {visibilities});
}

void visit(Fields& fields, Variable& variable) {
  fields.number("size", variable.size);
  fields.number("align", variable.alignment, 1);
  fields.flag("read_only", variable.read_only);
  fields.text("section", variable.section);
  std::string bytes(variable.bytes.begin(), variable.bytes.end());
  fields.text("bytes", bytes);
  variable.bytes.assign(bytes.begin(), bytes.end());
}

void visit(Fields& fields, FunctionInfo& info) {
  fields.number("denormals_f32", info.mode.denormals_f32, 3);
  fields.number("denormals_f16_f64", info.mode.denormals_f16_f64, 3);
  fields.flag("dynamic_f32", info.mode.dynamic_f32);
  fields.flag("dynamic_f16_f64", info.mode.dynamic_f16_f64);
  fields.number("ieee", info.mode.ieee, true);
  fields.number("dx10_clamp", info.mode.dx10_clamp, true);
  fields.flag("changes_mode", info.changes_mode);
  fields.flag("prefers_ilp", info.prefers_ilp);
  fields.number("scalar_dwords", info.scalar_dwords);
  auto convention = static_cast<uint8_t>(info.convention);
  fields.number("convention", convention);
  info.convention = static_cast<Convention>(convention);
  fields.flag("address_taken", info.address_taken);
  fields.flag("recursive", info.recursive);
  fields.number("max_group_size", info.max_group_size, 1024);
  fields.number("inputs", info.inputs, 0, hex);
  fields.number("min_waves", info.min_waves);
  fields.number("max_waves", info.max_waves);
  fields.number("max_vgprs", info.max_vgprs);
  fields.number("max_sgprs", info.max_sgprs);
  KernelInterface& kernel = info.kernel;
  fields.number("kernarg_size", kernel.kernarg_size);
  fields.number("kernarg_align", kernel.kernarg_align, 4);
  fields.number("implicit_offset", kernel.implicit_offset);
  fields.number("preload_bytes", kernel.preload_bytes);
  fields.number("lds_kernel_id", kernel.lds_kernel_id);
  fields.number("lds_bytes", kernel.lds_bytes);
  fields.number("gds_bytes", kernel.gds_bytes);
  fields.number("named_barriers", kernel.named_barriers);
  fields.flag("uniform_group_size", kernel.uniform_group_size);
  visit_triple(fields, "required_", kernel.required_group_size);
  visit_triple(fields, "hint_", kernel.group_size_hint);
  fields.text("vector_type_hint", kernel.vector_type_hint);
}

void visit(Fields& fields, Function& function) {
  fields.number("inline", function.inlining, Inlining::usual, {wishes});
  fields.flag("discardable", function.discardable);
  fields.flag("unoptimised", function.unoptimised);
}

void visit(Fields& fields, PointerArgument& argument) {
  fields.number("offset", argument.offset);
  fields.number("object", argument.object);
  fields.flag("invariant", argument.invariant);
}

void visit(Fields& fields, KernelArgument& argument) {
  fields.text("kind", argument.value_kind);
  fields.number("offset", argument.offset);
  fields.number("size", argument.size);
  fields.number("pointee_align", argument.pointee_align);
  fields.text("name", argument.name);
  fields.text("type", argument.type_name);
  fields.text("space", argument.address_space);
  fields.text("access", argument.access);
  fields.text("actual_access", argument.actual_access);
  fields.flag("const", argument.is_const);
  fields.flag("restrict", argument.is_restrict);
  fields.flag("volatile", argument.is_volatile);
  fields.flag("pipe", argument.is_pipe);
}

void visit(Fields& fields, StackSlot& slot) {
  fields.number("size", slot.size);
  fields.number("align", slot.alignment, 4);
  fields.number("object", slot.object);
}

void visit(Fields& fields, Block& block) {
  fields.number("unroll", block.unrolling, Unrolling::usual, {wishes});
  fields.flag("divergent_loop", block.divergent_loop);
  fields.flag("partial", block.partial);
}

void visit(Fields& fields, Flag& flags) { visit_bits(fields, flags, flag_words, Flag::divergent); }

void visit(Fields& fields, KnownBits& known) {
  fields.number("known_zero", known.zero, 0, hex);
  fields.number("known_one", known.one, 0, hex);
}

void visit(Fields& fields, InlineAssembly& assembly) {
  fields.text("text", assembly.text);
  std::string constraints = assembly.constraints.text;
  fields.text("constraints", constraints);
  assembly.constraints = Constraints(constraints);
  fields.flag("side_effects", assembly.side_effects);
}

void visit(Fields& fields, Memory& memory, Op op, unsigned usual_bytes) {
  const bool loads = op == Op::load || op == Op::atomic || op == Op::to_lds || op == Op::transposing_load;
  const bool stores = op == Op::store || op == Op::atomic || op == Op::from_lds;
  AccessFlag implied = (loads ? AccessFlag::load : AccessFlag::none) | (stores ? AccessFlag::store : AccessFlag::none);
  if (is_image(op)) implied = visit_image(fields, memory.image, memory.image_control);
  if (op == Op::atomic) fields.number("op", memory.atomic, AtomicOp::exchange, {atomic_ops});
  visit_access(fields, memory.access, implied, usual_bytes);
  fields.number("offset", memory.offset);
  fields.number("margin", memory.margin);
  fields.number("cache", memory.cache);
  fields.flag("sign_extend", memory.sign_extend);
  fields.flag("indexed", memory.indexed);
  fields.flag("asynchronous", memory.asynchronous);
  fields.flag("multicast", memory.cluster);
  if (op != Op::to_lds && op != Op::from_lds) return;
  memory.lds.space = Space::lds;
  fields.prefix = "lds.";
  visit_access(fields, memory.lds, loads ? AccessFlag::store : AccessFlag::load, 0);
  fields.prefix = {};
}

std::span<const std::string_view> aux_words(Op op) {
  switch (info(op).aux) {
    case AuxKind::input: return inputs;
    case AuxKind::space: return spaces;
    case AuxKind::int_predicate: return int_predicates;
    case AuxKind::float_predicate: return float_predicates;
    default: return {};
  }
}

std::span<const std::string_view> function_kind_words() { return function_kinds; }

unsigned usual_bytes(const Function& function, Value value) {
  const bool stores = function[value].op == Op::store && function[value].arg_count != 0;
  return bit_width(function[stores ? function.args(value).back() : value].type) / 8;
}

}  // namespace comber::ir
