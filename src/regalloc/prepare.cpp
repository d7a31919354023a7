#include "regalloc/prepare.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "mir/effects.h"
#include "regalloc/edits.h"
#include "regalloc/layout.h"
#include "regalloc/shrink.h"

namespace comber::regalloc {
namespace {

using isa::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

class Isolator {
 public:
  Isolator(mir::Function& function, Side side) : function_(function), side_(side), offsets_(function.banks.size()) {}

  void run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      index_ = 0;
      for (Inst& inst : function_.blocks[block_].insts) {
        visit(inst);
        ++index_;
      }
    }
    edits_.apply(function_);
  }

 private:
  void visit(Inst& inst) {
    if (inst.pseudo == Pseudo::phi) {
      if (side_ == Side::vector) copy_foreign_sources(inst);
    } else if (inst.pseudo != Pseudo::reg_sequence) {
      if (std::ranges::any_of(function_.uses(inst), [](const Operand& use) { return use.count > 1; }))
        align_sources(inst);
      if (may_be_tied(inst)) {
        untie(function_, inst);
        copy_tied_sources(inst);
      }
    }
    for (const Operand& def : function_.defs(inst)) {
      if (!def.is_value()) continue;
      for (uint8_t i = 1; i < def.count; ++i) offsets_[def.id + i] = i;
    }
  }

  void align_sources(const Inst& inst) {
    for (uint32_t i = 0; i < inst.use_count; ++i) {
      const Operand use = function_.uses(inst)[i];
      if (use.count < 2 || !is_value_on(side_, function_, use)) continue;
      const Bank bank = function_.banks[use.id];
      if (offsets_[use.id] % alignment_of(function_.target, bank, use.count) != 0) {
        copy_source(inst, i, function_.new_value(bank, use.count));
      }
    }
  }

  void copy_tied_sources(const Inst& inst) {
    const Overlap overlap = overlap_of(function_, inst);
    if (!overlap.tied && overlap.ties == 0) return;
    for (uint32_t i = 0; i < inst.def_count; ++i) {
      const Operand def = function_.defs(inst)[i];
      const unsigned source = overlap.source_under(i);
      if (source == no_source || !on_side(side_, mir::bank_of(function_, def))) continue;
      const Operand use = function_.uses(inst)[source];
      if (def.is_value()) {
        copy_source(inst, source, function_.new_value(function_.banks[def.id], use.count));
      } else if (!use.is_reg() || use.id != def.id) {
        copy_source(inst, source, Operand::reg(def.id, use.count));
      }
    }
  }

  void copy_source(const Inst& inst, unsigned source, const Operand& copy) {
    edits_.insert(block_, index_, make_copy(function_, copy, function_.uses(inst)[source], inst.location));
    redirect(function_.uses(inst)[source], copy);
  }

  void copy_foreign_sources(const Inst& phi) {
    const Bank bank = function_.banks[function_.defs(phi)[0].id];
    if (bank == Bank::sgpr) return;
    for (uint32_t i = 0; i < phi.use_count; ++i) {
      const Operand source = function_.uses(phi)[i];
      BlockId block = function_.blocks[block_].preds[i];
      const bool scalar = source.is_value() && function_.banks[source.id] == Bank::sgpr;
      if (!scalar && !source.is_constant()) continue;
      // Writes the phi's source before the branch. After it, the write would have to wait for the other side's load
      // into the same register.
      if (is_bare_side_of_divergent_branch(function_, block)) {
        block = function_.blocks[block].preds[0];
      } else if (!scalar) {
        continue;
      }
      const Operand copy = function_.new_value(bank, source.count);
      edits_.insert(block, first_branch(function_.blocks[block]), make_copy(function_, copy, source, phi.location));
      function_.uses(phi)[i] = copy;
    }
  }

  mir::Function& function_;
  Side side_;
  std::vector<uint8_t> offsets_;  ///< Of each value in its result.
  Edits edits_;
  BlockId block_ = 0;
  size_t index_ = 0;
};

class RegSequenceSinker {
 public:
  RegSequenceSinker(mir::Function& function, Side side)
      : function_(function), side_(side), makers_(function.banks.size()) {}

  void sink_in(mir::Block& block) {
    const size_t branches = first_branch(block);
    for (size_t index = 0; index < block.insts.size(); ++index) {
      const Inst& inst = block.insts[index];
      if (index == branches ||
          (!waiting_.empty() && has_any(mir::effects_of(function_, inst), isa::Effect::writes_exec))) {
        release_all();
      }
      for (const Operand& use : function_.uses(inst)) {
        if (use.is_value() && makers_[use.id] != 0) release(waiting_[makers_[use.id] - 1]);
      }
      if (may_sink(inst)) {
        waiting_.push_back(&inst);
        mark(inst, static_cast<uint32_t>(waiting_.size()));
      } else {
        order_.push_back(inst);
      }
    }
    release_all();
    block.insts.swap(order_);
    order_.clear();
  }

 private:
  [[nodiscard]] bool may_sink(const Inst& inst) const {
    const std::span<const Operand> parts = function_.uses(inst);
    return inst.pseudo == Pseudo::reg_sequence && is_value_on(side_, function_, function_.defs(inst)[0]) &&
           std::none_of(parts.begin(), parts.end(), [](const Operand& part) { return part.is_reg(); });
  }

  void mark(const Inst& reg_sequence, uint32_t maker) {
    const Operand& result = function_.defs(reg_sequence)[0];
    std::fill_n(makers_.begin() + result.id, result.count, maker);
  }

  void release(const Inst*& reg_sequence) {
    if (reg_sequence == nullptr) return;
    order_.push_back(*reg_sequence);
    mark(*reg_sequence, 0);
    reg_sequence = nullptr;
  }

  void release_all() {
    for (const Inst*& reg_sequence : waiting_) release(reg_sequence);
    waiting_.clear();
  }

  mir::Function& function_;
  Side side_;
  std::vector<uint32_t> makers_;  ///< Per value, one more than the index of the waiting reg_sequence that defines it.
  std::vector<const Inst*> waiting_;
  std::vector<Inst> order_;
};

}  // namespace

bool keep_scales_low(mir::Function& function) {
  constexpr unsigned first_scale = 3;
  Edits edits;
  bool found = false;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (size_t index = 0; index < function.blocks[id].insts.size(); ++index) {
      const Inst& inst = function.blocks[id].insts[index];
      if (isa::row(inst.opcode).unit != isa::Unit::matrix || may_be_tied(inst)) continue;
      for (unsigned i = first_scale; i < inst.use_count; ++i) {
        const Operand scale = function.uses(inst)[i];
        if (!is_value_on(Side::vector, function, scale)) continue;
        const Operand low = Operand::reg(isa::reg::v0 + 2 * (i - first_scale), scale.count);
        edits.insert(id, index, make_copy(function, low, scale, inst.location));
        redirect(function.uses(inst)[i], low);
        found = true;
      }
    }
  }
  edits.apply(function);
  return found;
}

void sink_reg_sequences(mir::Function& function, Side side) {
  RegSequenceSinker sinker(function, side);
  for (mir::Block& block : function.blocks) sinker.sink_in(block);
}

void isolate_constraints(mir::Function& function, Side side) { Isolator(function, side).run(); }

void split_wide_phis(mir::Function& function, Side side) {
  Edits edits;
  std::vector<Operand> sources;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (size_t index = 0, count = phis_of(function.blocks[id]).size(); index < count; ++index) {
      const Inst phi = function.blocks[id].insts[index];
      const Operand result = function.defs(phi)[0];
      if (result.count == 1 || !is_value_on(side, function, result)) continue;
      for (unsigned i = 0; i < result.count; ++i) {
        sources.clear();
        for (const Operand& source : function.uses(phi)) sources.push_back(dword_of(source, i));
        const Operand dword = dword_of(result, i);
        edits.insert(id, index, function.make(phi, {&dword, 1}, sources));
      }
      edits.erase(id, function.blocks[id].insts[index]);
    }
  }
  edits.apply(function);
}

bool is_plain_move(const mir::Function& function, const Inst& inst) {
  using enum isa::Opcode;
  const isa::Opcode opcode = inst.opcode;
  if (opcode != v_mov_b32 && opcode != s_mov_b32 && opcode != s_mov_b64 && opcode != v_mov_b64) return false;
  if (inst.form > isa::Form::e64 || inst.has(mir::InstFlag::verbatim)) return false;
  const Operand& source = function.uses(inst)[0];
  return source.mods == isa::OperandMod::none && source.kind != Operand::Kind::symbol &&
         inst.modifiers == isa::Modifiers{};
}

void remove_dead_copies(mir::Function& function, Side side) {
  std::vector<uint32_t> readers(function.banks.size());
  const auto count_reads = [&](const Inst& inst, uint32_t step) {
    for (const Operand& use : function.uses(inst)) {
      if (!use.is_value()) continue;
      for (unsigned i = 0; i < use.count; ++i) readers[use.id + i] += step;
    }
  };
  for (const mir::Block& block : function.blocks) {
    for (const Inst& inst : block.insts) count_reads(inst, 1);
  }
  Edits edits;
  for (auto id = static_cast<BlockId>(function.blocks.size()); id-- > 0;) {
    std::vector<Inst>& insts = function.blocks[id].insts;
    for (size_t i = insts.size(); i-- > 0;) {
      Inst& inst = insts[i];
      if (inst.pseudo != Pseudo::reg_sequence && inst.pseudo != Pseudo::phi && !is_plain_move(function, inst)) continue;
      const Operand& result = function.defs(inst)[0];
      if (!is_value_on(side, function, result)) continue;
      const auto first = readers.begin() + result.id;
      if (std::any_of(first, first + result.count, [](uint32_t count) { return count != 0; })) continue;
      count_reads(inst, ~uint32_t{0});
      edits.erase(id, inst);
    }
  }
  edits.apply(function);
}

}  // namespace comber::regalloc
