#include "emit/function_code.h"

#include <algorithm>
#include <optional>

#include "emit/long_branches.h"
#include "isa/codec.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/parser.h"
#include "isa/printer.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"
#include "mir/text.h"
#include "object/assembly_text.h"
#include "object/descriptor.h"
#include "program/debug_info.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emit {
namespace {

using isa::Opcode;
using mir::Pseudo;
using object::RelocationType;
using Kind = isa::Operand::Kind;

/// Dwords between the places that are offered to islands.
constexpr uint32_t site_spacing = 1024;

isa::Operand sgpr(unsigned first, unsigned count = 1) {
  return {.kind = Kind::reg, .count = static_cast<uint8_t>(count), .reg = static_cast<isa::Reg>(first)};
}
isa::Operand constant(uint64_t value) { return {.kind = Kind::constant, .count = 1, .value = value}; }

isa::Instruction make(Opcode opcode, std::initializer_list<isa::Operand> operands) {
  const isa::Row& row = isa::row(opcode);
  isa::Instruction instruction{.opcode = opcode, .def_count = row.def_count, .use_count = row.use_count};
  std::ranges::copy(operands, instruction.operands.begin());
  return instruction;
}

/// One sweep over a function, with a fixed plan for its long branches.
class Encoder {
 public:
  Encoder(const mir::Function& function, const BranchPlan& plan, const std::vector<bool>& padded, bool with_text)
      : function_(function),
        target_(function.target),
        plan_(plan),
        padded_(padded),
        with_text_(with_text),
        label_positions_(std::max<size_t>(plan.label_count, function.blocks.size())) {
    out_.resources = function.resources;
  }

  /// Copies the words of ordinary instructions from a finished sweep, unless their text is wanted.
  void reuse(const Encoder& earlier) {
    if (with_text_) return;
    earlier_ = &earlier;
    out_.resources = earlier.out_.resources;
  }

  /// False if a branch does not reach.
  bool encode() {
    size_t instructions = 0;
    for (const mir::Block& block : function_.blocks) instructions += block.insts.size();
    ordinary_.reserve(instructions);
    out_.code.reserve(2 * instructions + object::preload_prologue_bytes / 4);
    if (needs_preload_prologue()) emit_preload_prologue();
    for (Label label = 0; label < function_.blocks.size(); ++label) {
      place(label);
      const std::vector<mir::Inst>& insts = function_.blocks[label].insts;
      for (size_t index = 0; index < insts.size(); ++index) {
        const mir::Inst& inst = insts[index];
        if (position() - island_dwords_ >= next_site_ && may_follow_island(inst)) offer_site();
        if (inst.location != location_ && inst.location != 0) mark_location(inst.location);
        if (inst.pseudo != Pseudo::none) {
          emit_pseudo(inst);
        } else if (inst.form == isa::Form::dual_x) {
          COMBER_ASSERT(index + 1 < insts.size());
          emit_pair(inst, insts[++index]);
        } else {
          emit_real(inst);
        }
        if (is_debugged_) note_end(inst);
      }
    }
    return patch_branches();
  }

  [[nodiscard]] BranchPlan route(uint32_t reach) const {
    return route_long_branches(branches_, label_positions_, sites_, reach);
  }
  /// Marks the branches whose distance the chip gets wrong, and tells whether there were any.
  bool find_bad_distances(std::vector<bool>& padded) const {
    constexpr uint32_t bad_distance = 0x3f;
    if (!mir::has_erratum(target_, mir::Erratum::branch_offset_3f)) return false;
    bool found = false;
    padded.resize(branches_.size());
    for (size_t index = 0; index < branches_.size(); ++index) {
      const Branch& branch = branches_[index];
      if (label_positions_[branch.target] == branch.position + 1 + bad_distance) found = padded[index] = true;
    }
    return found;
  }
  FunctionCode take() {
    if (is_debugged_) {
      out_.variables = place_variables(function_, ends_);
      if (!function_.uses_frame_pointer) out_.frame_base = mir::abi::stack_pointer;
      out_.frame_rows = trace_frame(function_, ends_);
    }
    return std::move(out_);
  }

 private:
  [[nodiscard]] uint32_t position() const { return out_.code.size(); }
  [[nodiscard]] std::string label_text(Label label) const { return fmt::format(".LBB{}_{}", function_.index, label); }

  void place(Label label) {
    label_positions_[label] = position();
    if (with_text_) out_.text.append(label_text(label)).append(":\n");
  }

  /// A pair's bytes count as those of its first half, since neither half has acted before it.
  void note_end(const mir::Inst& inst) {
    ends_.insert(ends_.end(), inst.form == isa::Form::dual_x ? 2 : 1, 4 * position());
  }

  void mark_location(uint32_t location) {
    location_ = location;
    const SourceLocation& place = function_.program->locations[location];
    // Bitcode repeats a location under new numbers.
    const auto fields = [](const SourceLocation& of) {
      return std::tie(of.file, of.line, of.column, of.scope, of.inlined_at);
    };
    if (!out_.locations.empty() &&
        fields(function_.program->locations[out_.locations.back().location]) == fields(place))
      return;
    if (place.line == 0) return;
    if (!out_.locations.empty() && out_.locations.back().offset == 4 * position()) out_.locations.pop_back();
    out_.locations.push_back({4 * position(), location});
    if (with_text_) out_.text += fmt::format("\t.loc\t{} {} {}\n", place.file + 1, place.line, place.column);
  }

  void count_registers(unsigned first, unsigned count) {
    mir::Resources& resources = out_.resources;
    const auto raise = [&](uint16_t& used, unsigned base) { used = std::max<unsigned>(used, first + count - base); };
    if (first >= isa::reg::a0) {
      raise(resources.agprs, isa::reg::a0);
    } else if (first >= isa::reg::v0) {
      raise(resources.vgprs, isa::reg::v0);
    } else if (first < isa::reg::vcc) {
      raise(resources.sgprs, isa::reg::s0);
    } else if (first < isa::reg::ttmp0) {
      resources.uses_vcc = true;
    }
  }

  isa::Operand convert(const mir::Operand& operand, const mir::Inst& inst) {
    isa::Operand result{.count = operand.count, .mods = operand.mods, .select = operand.select};
    if (operand.is_reg()) {
      result.kind = Kind::reg;
      result.reg = static_cast<isa::Reg>(operand.id);
      count_registers(operand.id, operand.count);
    } else if (operand.is_constant()) {
      result.kind = Kind::constant;
      result.value = operand.constant_bits();
    } else if (!operand.is_none()) {
      fail("internal error, please report it: an operand was not lowered: {}", mir::to_text(function_, inst));
    }
    return result;
  }

  isa::Instruction convert(const mir::Inst& inst) {
    // The old value of a DPP or SDWA instruction has no slot.
    const isa::Row& row = isa::row(inst.opcode);
    isa::Instruction instruction{.opcode = inst.opcode,
                                 .form = inst.form,
                                 .def_count = static_cast<uint8_t>(inst.def_count),
                                 .use_count = static_cast<uint8_t>(mir::encoded_use_count(inst, row)),
                                 .modifiers = inst.modifiers};
    const unsigned count = instruction.def_count + instruction.use_count;
    COMBER_ASSERT(count <= isa::Instruction::max_operands);
    for (unsigned slot = 0; slot < count; ++slot) {
      instruction.operands[slot] = convert(function_.operands[inst.first_operand + slot], inst);
    }
    if (inst.has(mir::InstFlag::verbatim) && mir::is_indexed_move(inst)) instruction.operands[1].count = 1;
    return instruction;
  }

  void emit(const isa::Instruction& instruction, std::string_view symbol = {}) {
    isa::encode(target_, instruction, out_.code);
    ++out_.counts.all;
    if (!with_text_) return;
    out_.text += '\t';
    isa::print(target_, instruction, out_.text, symbol);
    out_.text += '\n';
  }

  void emit_pair(const mir::Inst& first, const mir::Inst& second) {
    const isa::Instruction x = convert(first);
    const isa::Instruction y = convert(second);
    isa::encode_dual(target_, x, y, out_.code);
    ++out_.counts.all;
    if (!with_text_) return;
    out_.text += '\t';
    isa::print_dual(target_, x, y, out_.text);
    out_.text += '\n';
  }

  void emit_real(const mir::Inst& inst) {
    const isa::Row& row = isa::row(inst.opcode);
    const std::span<const mir::Operand> uses = function_.uses(inst);
    if (clause_left_ != 0) --clause_left_;
    if (row.has(isa::Effect::reads_vcc)) out_.resources.uses_vcc = true;
    if (row.format == isa::Format::sopp && !uses.empty() && uses[0].kind == mir::Operand::Kind::block) {
      emit_branch(inst.opcode, plan_.targets.empty() ? uses[0].id : plan_.targets[next_branch_++]);
      return;
    }
    if (inst.opcode == Opcode::s_getpc_b64) program_counter_ = position() + 1;
    if (uses.size() == 2 && uses[1].kind == mir::Operand::Kind::symbol) return emit_symbol_addition(inst);
    if (uses.size() == 1 && uses[0].kind == mir::Operand::Kind::symbol) return emit_symbol_half(inst);
    if (row.unit == isa::Unit::control) {
      if (inst.opcode == Opcode::s_clause) clause_left_ = (uses[0].id & 63) + 1;
      out_.counts.nops += inst.opcode == Opcode::s_nop;
      out_.counts.waits += isa::is_counter_wait(inst.opcode);
    }
    const uint32_t start = position();
    if (earlier_ != nullptr) {
      const auto [first, end] = earlier_->ordinary_[ordinary_.size()];
      for (uint32_t at = first; at < end; ++at) out_.code.push_back(earlier_->out_.code[at]);
      ++out_.counts.all;
    } else {
      emit_ordinary(inst);
    }
    ordinary_.emplace_back(start, position());
  }

  void emit_ordinary(const mir::Inst& inst) {
    const isa::Instruction instruction = convert(inst);
    try {
      emit(instruction);
    } catch (Error& error) {
      error.diagnostic.message = fmt::format("cannot encode `{}`: {}", mir::to_text(function_, inst), error.what());
      throw;
    }
    if (with_text_ && inst.has(mir::InstFlag::spill)) {
      const bool saves = inst.def_count == 0 || inst.opcode == Opcode::v_writelane_b32;
      out_.text.insert(out_.text.size() - 1, saves ? " ; Spill" : " ; Reload");
    }
  }

  void emit_branch(Opcode opcode, Label label) {
    branches_.push_back({position(), label});
    emit(make(opcode, {constant(0)}), with_text_ ? label_text(label) : std::string());
    if (padded_.empty() || !padded_[branches_.size() - 1]) return;
    emit(make(Opcode::s_nop, {constant(0)}));
    ++island_dwords_;
  }

  bool patch_branches() {
    return std::ranges::all_of(branches_, [&](const Branch& branch) {
      const int64_t distance = int64_t{label_positions_[branch.target]} - branch.position - 1;
      out_.code[branch.position] |= static_cast<uint16_t>(distance);
      return fits_signed(distance, 16);
    });
  }

  /// A v_nop, and a branch by a fixed distance, belong to the instruction before them.
  [[nodiscard]] bool may_follow_island(const mir::Inst& inst) const {
    const bool is_fixed_branch = inst.opcode == Opcode::s_branch && function_.uses(inst)[0].is_constant();
    return !in_assembly_ && clause_left_ == 0 && inst.opcode != Opcode::v_nop && !is_fixed_branch;
  }

  void offer_site() {
    const uint32_t site = position() - island_dwords_;
    sites_.push_back(site);
    next_site_ = site + site_spacing;
    if (next_island_ == plan_.islands.size() || plan_.islands[next_island_].position != site) return;
    const Island& island = plan_.islands[next_island_++];
    emit_branch(Opcode::s_branch, island.after);
    for (const Island::Hop& hop : island.hops) {
      place(hop.label);
      emit_branch(Opcode::s_branch, hop.target);
    }
    place(island.after);
    island_dwords_ = position() - site;
  }

  void emit_pseudo(const mir::Inst& inst) {
    for (const mir::Operand& result : function_.defs(inst)) {
      if (result.is_reg()) count_registers(result.id, result.count);
    }
    switch (inst.pseudo) {
      case Pseudo::entry:
      case Pseudo::ret:
      case Pseudo::wave_barrier:
      case Pseudo::sched_barrier:
      case Pseudo::sched_group_barrier:
      case Pseudo::iglp_opt: return;
      case Pseudo::asm_begin:
      case Pseudo::asm_end:
        in_assembly_ = inst.pseudo == Pseudo::asm_begin;
        if (with_text_) out_.text += in_assembly_ ? "\t;;#ASMSTART\n" : "\t;;#ASMEND\n";
        return;
      default: fail("internal error, please report it: not lowered: {}", mir::to_text(function_, inst));
    }
  }

  /// One half of the distance from the last s_getpc_b64 to a symbol, or to its entry in the GOT.
  void emit_symbol_addition(const mir::Inst& inst) {
    const SymbolId id = function_.uses(inst)[1].id;
    const Symbol& symbol = function_.program->symbols[id];
    const bool low = inst.opcode == Opcode::s_add_u32;
    const RelocationType type = symbol.is_in_got()
                                    ? (low ? RelocationType::gotpcrel32_lo : RelocationType::gotpcrel32_hi)
                                    : (low ? RelocationType::rel32_lo : RelocationType::rel32_hi);
    const uint32_t literal = position() + 1;
    const uint32_t addend = 4 * (literal - program_counter_);
    std::string text;
    if (with_text_)
      text = fmt::format("{}{}+{}", operand_name(target_, symbol, id), object::relocation_suffix(type), addend);
    const isa::Operand half = convert(function_.defs(inst)[0], inst);
    emit(make(inst.opcode, {half, half, {.kind = Kind::symbol, .count = 1}}), text);
    out_.relocations.push_back({uint64_t{4} * literal, type, id, addend});
  }

  /// One half of an address that the loader fills in.
  void emit_symbol_half(const mir::Inst& inst) {
    const mir::Operand& source = function_.uses(inst)[0];
    const Symbol& symbol = function_.program->symbols[source.id];
    const RelocationType type =
        source.mods == isa::OperandMod::none ? RelocationType::abs32_lo : RelocationType::abs32_hi;
    out_.relocations.push_back({uint64_t{4} * (position() + 1), type, source.id});
    const std::string text =
        with_text_ ? operand_name(target_, symbol, source.id).append(object::relocation_suffix(type)) : "";
    emit(make(inst.opcode, {convert(function_.defs(inst)[0], inst), {.kind = Kind::symbol, .count = 1}}), text);
  }

  [[nodiscard]] bool needs_preload_prologue() const {
    return function_.resources.preloaded_dwords != 0 && target_.has(isa::Feature::preload_prologue);
  }

  void emit_preload_prologue() {
    constexpr std::array loads{Opcode::s_load_dword, Opcode::s_load_dwordx2, Opcode::s_load_dwordx4,
                               Opcode::s_load_dwordx8};
    const mir::Resources& resources = function_.resources;
    const auto has = [&](Input input) { return (resources.inputs & input_bit(input)) != 0 ? 1U : 0U; };
    COMBER_ASSERT(has(Input::kernarg_ptr));
    const unsigned arguments =
        4 * has(Input::wave_scratch_offset) + 2 * (has(Input::dispatch_ptr) + has(Input::queue_ptr));
    const unsigned first = resources.user_sgprs - resources.preloaded_dwords;
    for (unsigned reg = first; reg < resources.user_sgprs;) {
      unsigned width = 8;
      while (reg + width > resources.user_sgprs || reg % std::min(width, 4U) != 0) width /= 2;
      isa::Instruction load = make(loads[std::countr_zero(width)], {sgpr(reg, width), sgpr(arguments, 2)});
      load.modifiers.immediate = static_cast<int32_t>(4 * (reg - first));
      emit(load);
      reg += width;
    }
    isa::WaitCounts loaded;
    loaded[isa::Counter::lgkm] = 0;
    emit(make(Opcode::s_waitcnt, {constant(isa::pack_wait(target_, Opcode::s_waitcnt, loaded))}));
    emit(make(Opcode::s_branch, {constant(object::preload_prologue_bytes / 4 - position() - 1)}),
         with_text_ ? label_text(0) : std::string());
    out_.code.resize(object::preload_prologue_bytes / 4, nop_word);
    if (with_text_) out_.text += "\t.p2align\t8\n";
    out_.counts = {};
  }

  const mir::Function& function_;
  const isa::Target& target_;
  const BranchPlan& plan_;
  const std::vector<bool>& padded_;  ///< By branch: an s_nop follows it. Empty if none needs one.
  bool with_text_;
  bool is_debugged_ = function_.program->debug != nullptr && function_.program->debug->is_full;
  std::vector<uint32_t> ends_;  ///< Of the instructions, in bytes, if it is.
  FunctionCode out_;
  WorkVector<std::pair<uint32_t, uint32_t>>
      ordinary_;  ///< Where each starts and ends whose words depend on no position.
  const Encoder* earlier_ = nullptr;
  std::vector<uint32_t> label_positions_;
  std::vector<Branch> branches_;
  std::vector<uint32_t> sites_;
  uint32_t next_site_ = site_spacing;
  uint32_t island_dwords_ = 0;
  uint32_t next_island_ = 0;
  uint32_t next_branch_ = 0;
  uint32_t clause_left_ = 0;
  uint32_t program_counter_ = 0;  ///< What the last s_getpc_b64 gave, in dwords.
  uint32_t location_ = 0;
  bool in_assembly_ = false;
};

/// Nothing if a branch does not reach. Padding only lengthens distances, so no branch is padded twice.
std::optional<FunctionCode> encode_with(const mir::Function& function, const BranchPlan& plan, bool with_text,
                                        const Encoder& direct, std::vector<bool> padded = {}) {
  for (;;) {
    Encoder encoder(function, plan, padded, with_text);
    encoder.reuse(direct);
    if (!encoder.encode()) return std::nullopt;
    if (!encoder.find_bad_distances(padded)) return encoder.take();
  }
}

}  // namespace

FunctionCode encode_function(const mir::Function& function, bool with_text) {
  const BranchPlan no_islands;
  const std::vector<bool> no_padding;
  Encoder direct(function, no_islands, no_padding, with_text);
  if (direct.encode()) {
    std::vector<bool> padded;
    if (!direct.find_bad_distances(padded)) return direct.take();
    if (auto code = encode_with(function, no_islands, with_text, direct, std::move(padded))) return std::move(*code);
  }
  for (const uint32_t room : {1024U, 8192U, 28672U}) {
    if (auto code = encode_with(function, direct.route(branch_reach - room), with_text, direct))
      return std::move(*code);
  }
  fail("more than 7,000 different long branches pass one point");
}

std::string operand_name(const isa::Target& target, const Symbol& symbol, SymbolId id) {
  const bool replaceable = symbol.linkage != Linkage::internal && symbol.visibility == Visibility::normal;
  std::string name = object::symbol_text(symbol.name);
  if (symbol.is_in_got() || (!replaceable && name == symbol.name && !isa::parse_register(target, name))) return name;
  return name == symbol.name ? fmt::format(".L{}$local", name) : fmt::format(".L{}$local", id);
}

}  // namespace comber::emit
