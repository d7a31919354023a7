#include "regalloc/frame.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "mir/convention.h"
#include "mir/stack.h"
#include "program/hardware_field.h"
#include "regalloc/callee_saves.h"
#include "regalloc/edits.h"
#include "regalloc/inactive_lanes.h"
#include "regalloc/shader_scratch.h"
#include "regalloc/spill_memory.h"
#include "regalloc/stack_buffer.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using isa::Opcode;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::abi::is_realigned;
using mir::abi::stack_alignment;

constexpr Operand stack_pointer = Operand::reg(mir::abi::stack_pointer);
constexpr Operand frame_pointer = Operand::reg(mir::abi::frame_pointer);

bool is_callable(const mir::Function& function) { return function.info().kind == FunctionKind::callable; }

Inst* find_entry(mir::Function& function) {
  std::vector<Inst>& insts = function.blocks[0].insts;
  return !insts.empty() && insts[0].pseudo == Pseudo::entry ? insts.data() : nullptr;
}

/// Calls `visit` with each call's block, index and clobbered VGPRs.
template <typename Visit>
void for_each_call(const mir::Function& function, const mir::PassContext& context, Visit visit) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::vector<Inst>& insts = function.blocks[id].insts;
    for (size_t i = 0; i < insts.size(); ++i) {
      if (insts[i].pseudo != Pseudo::call) continue;
      visit(id, i, clobbered_by(function, insts[i], context)[static_cast<unsigned>(isa::Bank::vgpr)]);
    }
  }
}

class FrameBuilder {
 public:
  FrameBuilder(mir::Function& function, const mir::PassContext& context)
      : function_(function),
        saves_(function, context),
        resources_(function.resources),
        exec_(Operand::reg(isa::reg::exec, function.target.mask_dwords())) {}

  void run() {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) visit_block(block);
    if (saves_.carrier() != nowhere) borrowed_.push_back(saves_.carrier());
    std::sort(borrowed_.begin(), borrowed_.end());
    borrowed_.erase(std::unique(borrowed_.begin(), borrowed_.end()), borrowed_.end());
    if (!borrowed_.empty()) save_area_ = grow_frame(function_, 4 * static_cast<uint32_t>(borrowed_.size()));
    const bool has_stack = calls_ || resources_.dynamic_stack || is_callable(function_);
    resources_.frame_bytes = align_up(resources_.frame_bytes, has_stack ? stack_alignment : 4);

    is_leaf_frame_ = can_use_stack_pointer();
    code_.clear();
    if (is_callable(function_)) {
      write_prologue();
    } else {
      write_kernel_prologue();
    }
    edits_.insert(0, find_entry(function_) != nullptr ? 1 : 0, code_, Edits::Turn::first);
    for (const auto& [block, index] : returns_) write_return(block, index);
    edits_.apply(function_);
    if (is_leaf_frame_) use_stack_pointer();
    if (is_callable(function_) && is_realigned(function_)) resources_.frame_bytes += resources_.frame_alignment;
    count_registers(function_, resources_);
    resources_.uses_vcc = resources_.uses_vcc || reads_vcc_;
    if (calls_) resources_.sgprs = std::max<uint16_t>(resources_.sgprs, mir::abi::return_address + 2);
  }

 private:
  [[nodiscard]] Opcode by_wave(Opcode wave32, Opcode wave64) const { return exec_.count == 2 ? wave64 : wave32; }

  void add(Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    code_.push_back(function_.make({.opcode = opcode}, results, sources));
  }

  void visit_block(BlockId block) {
    std::vector<Inst>& insts = function_.blocks[block].insts;
    if (is_callable(function_)) {
      list_unmasked_writes(function_, function_.blocks[block], unmasked_);
      for (const uint32_t index : unmasked_) borrow_results(insts[index]);
    }
    for (size_t index = 0; index < insts.size(); ++index) {
      Inst& inst = insts[index];
      if (inst.pseudo == Pseudo::none) {
        reads_vcc_ = reads_vcc_ || isa::row(inst.opcode).has(isa::Effect::reads_vcc);
      } else if (inst.pseudo == Pseudo::whole_wave_begin) {
        const Opcode opcode = by_wave(Opcode::s_or_saveexec_b32, Opcode::s_or_saveexec_b64);
        inst = function_.make({.opcode = opcode, .location = inst.location}, {function_.defs(inst)[0]},
                              {Operand::constant(~0U, exec_.count)});
      } else if (inst.pseudo == Pseudo::whole_wave_end) {
        const Opcode opcode = by_wave(Opcode::s_mov_b32, Opcode::s_mov_b64);
        inst = function_.make({.opcode = opcode, .location = inst.location}, {exec_}, {function_.uses(inst)[0]});
      } else if (inst.pseudo == Pseudo::ret) {
        returns_.emplace_back(block, index);
      } else if (inst.pseudo == Pseudo::call) {
        calls_ = true;
        pass_stack_buffer(block, index);
      }
    }
  }

  void pass_stack_buffer(BlockId block, size_t call) {
    for (const bool before : {true, false}) {
      code_.clear();
      copy_stack_buffer(function_, before, code_);
      edits_.insert(block, before ? call : call + 1, code_, before ? Edits::Turn::last : Edits::Turn::first);
    }
  }

  /// A number of bytes of each lane, in the unit of the stack and frame pointers.
  [[nodiscard]] uint32_t scaled(uint32_t bytes) const { return bytes * mir::stack_scale(function_.target); }

  void borrow_results(const Inst& inst) {
    for (const Operand& def : function_.defs(inst)) {
      for (unsigned i = 0; def.is_reg() && def.id >= isa::reg::v0 && i < def.count; ++i)
        borrowed_.push_back(def.id + i);
      if (def.is_reg() && passes_through_v0(def.id)) borrowed_.push_back(isa::reg::v0);
    }
  }

  /// Without a unified file, only a VGPR can be loaded or stored.
  [[nodiscard]] bool passes_through_v0(Location reg) const {
    return bank_at(reg) == isa::Bank::agpr && !function_.target.has(isa::Feature::unified_agprs);
  }

  void write_kernel_prologue() {
    const bool uses_scratch = resources_.frame_bytes != 0 || resources_.dynamic_stack || calls_;
    if (!uses_scratch) return;
    const bool is_shader = function_.info().kind == FunctionKind::shader;
    if (mir::stack_is_buffer(function_.target))
      is_shader ? make_shader_stack_buffer(function_, code_) : set_up_scratch();
    if (function_.uses_frame_pointer && function_.info().shader.argument_sgprs > mir::abi::stack_pointer)
      fail("a shader that makes calls can take at most {} dwords in SGPRs", mir::abi::stack_pointer);
    if (function_.uses_frame_pointer) add(Opcode::s_mov_b32, {frame_pointer}, {Operand::constant(0)});
    if (function_.uses_stack_pointer) {
      add(Opcode::s_mov_b32, {stack_pointer}, {Operand::constant(scaled(resources_.frame_bytes))});
    }
  }

  void add_wave_offset(Location sum, Location base, Operand offset) {
    add(Opcode::s_add_u32, {Operand::reg(sum)}, {Operand::reg(base), offset});
    add(Opcode::s_addc_u32, {Operand::reg(sum + 1)}, {Operand::reg(base + 1), Operand::constant(0)});
  }

  /// The wave's scratch starts at its offset from the address that the queue gives, in the descriptor and for
  /// FLAT_SCRATCH. The offset is the last thing that the entry defines, and the latter address comes before it.
  void set_up_scratch() {
    const Inst* entry = find_entry(function_);
    if (entry == nullptr || entry->def_count < 2) {
      fail("only kernels and the functions that they call can use scratch on {}", function_.target.processor->name);
    }
    const Location base = function_.defs(*entry)[entry->def_count - 2].id;
    const Operand offset = Operand::reg(function_.defs(*entry).back().id);
    add_wave_offset(mir::abi::stack_buffer, mir::abi::stack_buffer, offset);
    copy_stack_buffer(function_, false, code_);
    if ((resources_.inputs & input_bit(Input::flat_scratch_init)) != 0) set_up_flat_scratch(base, offset);
  }

  void set_up_flat_scratch(Location base, Operand offset) {
    const bool addressable = function_.target.processor->generation == 9;
    const Location sum = addressable ? isa::reg::flat_scratch : base;
    add_wave_offset(sum, base, offset);
    if (addressable) return;
    constexpr uint32_t flat_scratch_lo = 20;
    for (uint32_t i = 0; i < 2; ++i) {
      add(Opcode::s_setreg_b32, {},
          {Operand::constant(HardwareField{flat_scratch_lo + i}.encode()), Operand::reg(sum + i)});
    }
  }

  [[nodiscard]] bool has_frame() const { return resources_.frame_bytes != 0 || resources_.dynamic_stack; }

  [[nodiscard]] std::span<Operand> operands_of(const Inst& inst) const {
    return std::span(function_.operands).subspan(inst.first_operand, inst.def_count + inst.use_count);
  }

  /// Where the stack pointer never moves, it marks the frame's start as well as a frame pointer would. Inline assembly
  /// that names the frame pointer gets one.
  [[nodiscard]] bool can_use_stack_pointer() const {
    if (!is_callable(function_) || !has_frame() || calls_ || resources_.dynamic_stack || is_realigned(function_))
      return false;
    const auto covers = [](const Operand& run) { return run.is_reg() && frame_pointer.id - run.id < run.count; };
    const auto names_it = [&](const Inst& inst) {
      return inst.pseudo == Pseudo::assembly && std::ranges::any_of(operands_of(inst), covers);
    };
    return std::ranges::none_of(function_.blocks,
                                [&](const mir::Block& block) { return std::ranges::any_of(block.insts, names_it); });
  }

  void use_stack_pointer() {
    function_.uses_frame_pointer = false;
    for (Operand& operand : function_.operands) {
      if (operand.is_reg() && operand.id == frame_pointer.id) operand.id = stack_pointer.id;
    }
  }

  void write_prologue() {
    if (has_frame()) open_own_frame();
    copy_stack_buffer(function_, false, code_);
  }

  void open_own_frame() {
    const Location saved = mir::abi::saved_pointers(function_);
    if (!is_leaf_frame_) add(Opcode::s_mov_b32, {Operand::reg(saved)}, {frame_pointer});
    if (is_realigned(function_)) {
      const uint32_t mask = scaled(resources_.frame_alignment) - 1;
      add(Opcode::s_mov_b32, {Operand::reg(saved + 1)}, {stack_pointer});
      add(Opcode::s_add_i32, {frame_pointer}, {stack_pointer, Operand::constant(mask)});
      add(Opcode::s_and_b32, {frame_pointer}, {frame_pointer, Operand::constant(~mask)});
    } else if (!is_leaf_frame_) {
      add(Opcode::s_mov_b32, {frame_pointer}, {stack_pointer});
    }
    if (calls_ || resources_.dynamic_stack) {
      add(Opcode::s_add_i32, {stack_pointer}, {frame_pointer, Operand::constant(scaled(resources_.frame_bytes))});
    }
    // The descriptor's own registers may be among those saved, so they are not yet in use.
    const isa::Reg own = std::exchange(function_.stack_buffer, mir::abi::stack_buffer);
    move_inactive_lanes(true);
    saves_.save(code_);
    function_.stack_buffer = own;
  }

  void move_inactive_lanes(bool is_store) {
    if (borrowed_.empty()) return;
    const Opcode invert = by_wave(Opcode::s_not_b32, Opcode::s_not_b64);
    add(invert, {exec_}, {exec_});
    // v0 is saved before the AGPRs that pass through it, and restored after them.
    for (const bool indirect : {!is_store, is_store}) {
      for (uint32_t i = 0; i < borrowed_.size(); ++i) {
        if (passes_through_v0(borrowed_[i]) != indirect) continue;
        const Operand own = Operand::reg(borrowed_[i]);
        const Operand moved = indirect ? Operand::reg(isa::reg::v0) : own;
        if (indirect && is_store) add(Opcode::v_accvgpr_read_b32, {moved}, {own});
        access_frame(function_, is_store, moved.id, save_area_ + 4 * i, code_);
        if (indirect && !is_store) add(Opcode::v_accvgpr_write_b32, {own}, {moved});
      }
    }
    add(invert, {exec_}, {exec_});
  }

  void write_return(BlockId block, size_t index) {
    Inst& ret = function_.blocks[block].insts[index];
    if (function_.info().shader.returns) return;
    if (!is_callable(function_)) {
      const std::array<Operand, 1> code = {Operand::constant(0)};
      ret = function_.make({.opcode = Opcode::s_endpgm, .location = ret.location}, {},
                           std::span(code).first(isa::row(Opcode::s_endpgm).use_count));
      return;
    }
    const uint32_t count = is_realigned(function_) ? 3 : 2;
    COMBER_ASSERT(ret.use_count >= count);
    const auto saved = [&](uint32_t i) { return function_.uses(ret)[ret.use_count - count + i]; };
    code_.clear();
    copy_stack_buffer(function_, true, code_);
    if (has_frame()) {
      const isa::Reg own = std::exchange(function_.stack_buffer, mir::abi::stack_buffer);
      saves_.restore(code_);
      move_inactive_lanes(false);
      function_.stack_buffer = own;
      if (calls_ || resources_.dynamic_stack) {
        add(Opcode::s_mov_b32, {stack_pointer}, {is_realigned(function_) ? saved(2) : frame_pointer});
      }
      if (!is_leaf_frame_) add(Opcode::s_mov_b32, {frame_pointer}, {saved(1)});
    }
    edits_.insert(block, index, code_, Edits::Turn::last);
    ret = function_.make({.opcode = Opcode::s_setpc_b64, .location = ret.location}, {}, {saved(0)});
  }

  mir::Function& function_;
  CalleeSaves saves_;
  mir::Resources& resources_;
  Operand exec_;
  std::vector<Location> borrowed_;  ///< Vector registers that are written in inactive lanes.
  std::vector<uint32_t> unmasked_;
  uint32_t save_area_ = 0;
  std::vector<std::pair<BlockId, size_t>> returns_;
  bool calls_ = false;
  bool is_leaf_frame_ = false;
  bool reads_vcc_ = false;
  std::vector<Inst> code_;
  Edits edits_;
};

}  // namespace

bool has_calls(const mir::Function& function) {
  return std::any_of(function.blocks.begin(), function.blocks.end(), [](const mir::Block& block) {
    return std::any_of(block.insts.begin(), block.insts.end(),
                       [](const Inst& inst) { return inst.pseudo == Pseudo::call; });
  });
}

uint32_t callee_vgprs(const mir::Function& function, const mir::PassContext& context) {
  uint32_t most = 0;
  for_each_call(function, context, [&](BlockId, size_t, uint32_t vgprs) { most = std::max(most, vgprs); });
  return most;
}

void open_frame(mir::Function& function) {
  if (is_callable(function) || has_calls(function)) function.uses_stack_pointer = function.uses_frame_pointer = true;
  if (mir::stack_is_buffer(function.target) && (function.uses_stack_pointer || function.resources.frame_bytes != 0))
    function.uses_stack_buffer = true;
  place_stack_buffer(function);
  if (!is_callable(function)) return;
  const Location saved = mir::abi::saved_pointers(function);
  std::vector<Operand> homes = {Operand::reg(mir::abi::return_address, 2), Operand::reg(saved)};
  if (is_realigned(function)) homes.push_back(Operand::reg(saved + 1));

  std::vector<Inst>& first_block = function.blocks[0].insts;
  if (find_entry(function) == nullptr) first_block.insert(first_block.begin(), Inst{.pseudo = Pseudo::entry});
  std::vector<Operand> operands(function.defs(first_block[0]).begin(), function.defs(first_block[0]).end());
  for (const Operand& home : homes) {
    if (std::ranges::count(operands, home) == 0) operands.push_back(home);
  }
  first_block[0] = function.make(first_block[0], operands, {});
  std::vector<Operand> kept;
  for (const Operand& home : homes) {
    kept.push_back(function.new_value(isa::Bank::sgpr, home.count));
    first_block.insert(first_block.begin() + 1, make_copy(function, kept.back(), home));
  }
  // The epilogue needs them after it has restored the caller's registers.
  const bool returns_home = function.info().convention != Convention::local;
  for (mir::Block& block : function.blocks) {
    if (block.insts.empty() || block.insts.back().pseudo != Pseudo::ret) continue;
    operands.assign(function.uses(block.insts.back()).begin(), function.uses(block.insts.back()).end());
    for (size_t i = 0; i < kept.size(); ++i) {
      operands.push_back(returns_home ? homes[i] : kept[i]);
      if (returns_home) block.insts.insert(block.insts.end() - 1, make_copy(function, homes[i], kept[i]));
    }
    block.insts.back() = function.make(block.insts.back(), {}, operands);
  }
}

void keep_lanes_across_calls(mir::Function& function, const mir::PassContext& context, RegisterRun lanes) {
  if (isa::reg::v0 + callee_vgprs(function, context) <= lanes.first) return;
  // A callee keeps inactive lanes, so the active ones are all that need saving.
  const uint32_t area = grow_frame(function, 4 * lanes.count);
  Edits edits;
  std::vector<Inst> code;
  for_each_call(function, context, [&](BlockId block, size_t index, uint32_t vgprs) {
    for (const bool is_store : {true, false}) {
      code.clear();
      for (uint32_t i = 0; i < lanes.count && lanes.first + i < isa::reg::v0 + vgprs; ++i) {
        access_frame(function, is_store, lanes.first + i, area + 4 * i, code);
      }
      edits.insert(block, is_store ? index : index + 1, code);
    }
  });
  edits.apply(function);
}

void build_frame(mir::Function& function, const mir::PassContext& context) { FrameBuilder(function, context).run(); }

}  // namespace comber::regalloc
