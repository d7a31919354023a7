#include "mir/verify.h"

#include <algorithm>

#include "isa/features.h"
#include "isa/image.h"
#include "isa/opcodes.h"
#include "mir/effects.h"
#include "mir/text.h"
#include "support/error.h"

namespace comber::mir {
namespace {

using isa::Accepts;
using isa::Bank;

bool is_phi(const Inst& inst) { return inst.pseudo == Pseudo::phi || inst.pseudo == Pseudo::lane_phi; }

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), target_(function.target), definitions_(function.banks.size()) {}

  void run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      check_edges();
      for_each_inst([&] { record_results(); });
    }
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      for_each_inst([&] {
        check_place();
        check_sources();
        if (inst_->pseudo == Pseudo::none) return check_real();
        check_pseudo();
      });
    }
  }

 private:
  struct Definition {
    BlockId block = no_block;
    uint32_t position = 0;
    Value run = 0;  ///< The first value of the result.
  };

  template <typename Visit>
  void for_each_inst(Visit visit) {
    const std::vector<Inst>& insts = function_.blocks[block_].insts;
    for (position_ = 0; position_ < insts.size(); ++position_) {
      inst_ = &insts[position_];
      visit();
    }
    inst_ = nullptr;
  }

  void require(bool condition, std::string_view rule) const {
    if (condition) return;
    if (inst_ == nullptr) fail("bad machine IR in bb{}: {}", block_, rule);
    fail("bad machine IR in bb{}, at '{}': {}", block_, to_text(function_, *inst_), rule);
  }

  void check_edges() const {
    const Block& block = function_.blocks[block_];
    const auto lists = [&](BlockId other, Edges Block::* edges) {
      if (other >= function_.blocks.size()) return false;
      const Edges& list = function_.blocks[other].*edges;
      return std::find(list.begin(), list.end(), block_) != list.end();
    };
    for (const BlockId succ : block.succs) require(lists(succ, &Block::preds), "a successor does not list the block");
    for (const BlockId pred : block.preds) require(lists(pred, &Block::succs), "a predecessor does not list the block");
  }

  void record_results() {
    COMBER_ASSERT(size_t{inst_->first_operand} + inst_->def_count + inst_->use_count <= function_.operands.size());
    COMBER_ASSERT(inst_->access_count == 0 ||
                  size_t{inst_->first_access} + inst_->access_count <= function_.accesses.size());
    for (const Operand& result : function_.defs(*inst_)) {
      require(result.is_value() || result.is_reg() || result.is_none(), "a result must be a value or a register");
      if (!result.is_value()) continue;
      require(result.id + result.count <= definitions_.size(), "no such value");
      for (Value value = result.id; value < result.id + result.count; ++value) {
        require(definitions_[value].block == no_block, "a value is defined twice");
        require(function_.banks[value] == function_.banks[result.id], "a result spans two banks");
        definitions_[value] = {block_, position_, result.id};
      }
    }
  }

  void check_place() const {
    if (position_ == 0) return;
    const Inst& before = function_.blocks[block_].insts[position_ - 1];
    require(!is_phi(*inst_) || is_phi(before), "phis come first in a block");
    require(before.pseudo == Pseudo::none || !is_terminator(before), "an instruction follows the block's terminator");
    require((before.form == isa::Form::dual_x) == (inst_->form == isa::Form::dual_y), "half of a dual pair is missing");
  }

  void check_sources() const {
    const Edges& succs = function_.blocks[block_].succs;
    for (const Operand& source : function_.uses(*inst_)) {
      if (source.kind == Operand::Kind::block) {
        require(std::find(succs.begin(), succs.end(), source.id) != succs.end(), "the target is not a successor");
      }
      if (!source.is_value()) continue;
      require(source.count != 0 && source.id + source.count <= definitions_.size(), "no such value");
      const Definition& first = definitions_[source.id];
      const Definition& last = definitions_[source.id + source.count - 1];
      require(first.block != no_block && last.block != no_block, "a source is never defined");
      require(first.run == last.run, "a wide source must lie inside one result");
      require(is_phi(*inst_) || first.block < block_ || (first.block == block_ && first.position < position_),
              "a source is used before its definition");
    }
  }

  void check_pseudo() const {
    const auto defs = function_.defs(*inst_);
    const auto uses = function_.uses(*inst_);
    const Block& block = function_.blocks[block_];
    switch (inst_->pseudo) {
      case Pseudo::phi:
      case Pseudo::lane_phi:
        require(defs.size() == 1 && uses.size() == block.preds.size(), "a phi has one source per predecessor");
        break;
      case Pseudo::reg_sequence: check_reg_sequence(); break;
      case Pseudo::jump: require(block.succs.size() == 1, "a jump has one successor"); break;
      case Pseudo::branch_scc:
      case Pseudo::branch_mask:
      case Pseudo::branch_lanes: require(block.succs.size() == 2, "a branch has two successors"); break;
      case Pseudo::entry: require(block_ == 0, "entry belongs in the first block"); break;
      case Pseudo::fence:
        require(inst_->access_count + uses.size() == 1, "a fence has a memory operand, or what it drains");
        break;
      case Pseudo::assembly: check_statement(); break;
      case Pseudo::call: require(!uses.empty(), "a call needs a target"); break;
      case Pseudo::sched_barrier:
      case Pseudo::async_wait:
      case Pseudo::iglp_opt: require(uses.size() == 1, "it takes one constant"); break;
      case Pseudo::sched_group_barrier: require(uses.size() == 3, "it takes a mask, a size and a group"); break;
      default: break;
    }
  }

  void check_statement() const {
    const auto index = static_cast<uint32_t>(inst_->modifiers.immediate);
    require(index < function_.statements.size(), "there is no such statement");
    require(inst_->modifiers.selector <= std::min<uint32_t>(inst_->def_count, inst_->use_count), "too many ties");
    const std::vector<Inst>& body = function_.statements[index];
    for (const Inst& inst : body) {
      require(inst.pseudo == Pseudo::none, "a statement holds a pseudo");
      for (const Operand& operand :
           std::span(function_.operands).subspan(inst.first_operand, inst.def_count + inst.use_count)) {
        require(!operand.is_value(), "a statement names a value");
        require(operand.kind != Operand::Kind::argument || operand.id < inst_->def_count + inst_->use_count,
                "a statement names no operand");
        require(operand.kind != Operand::Kind::block || operand.id <= body.size(), "a branch leaves its statement");
      }
    }
  }

  void check_reg_sequence() const {
    require(inst_->def_count == 1, "a reg_sequence has one result");
    const Operand& result = function_.defs(*inst_)[0];
    unsigned dwords = 0;
    for (const Operand& part : function_.uses(*inst_)) {
      dwords += part.count;
      const bool vector = (part.is_value() || part.is_reg()) && bank_of(function_, part) != Bank::sgpr;
      require(!vector || bank_of(function_, result) != Bank::sgpr, "a reg_sequence cannot move a vector to SGPRs");
    }
    require(dwords == result.count, "the parts do not add up to the result");
  }

  void check_real() const {
    const isa::Row& row = isa::row(inst_->opcode);
    require(target_.supports(inst_->opcode), "the chip lacks this instruction");
    require(isa::has_form(target_, inst_->opcode, inst_->form), "the chip lacks this form");
    if (row.format == isa::Format::image) return check_image(row);
    const bool may_have_old = (inst_->form != isa::Form::native && inst_->form != isa::Form::e64) || has_status();
    require(inst_->def_count == row.def_count &&
                (inst_->use_count == row.use_count || (may_have_old && inst_->use_count == row.use_count + 1U)),
            "wrong number of operands");
    const unsigned tied = tied_source(function_, *inst_);
    for (unsigned slot = 0; slot < row.def_count + row.use_count; ++slot) {
      const Operand& operand = function_.operands[inst_->first_operand + slot];
      if (operand.kind != Operand::Kind::undef)
        check_slot(operand, slot, slot >= row.def_count && slot - row.def_count == tied);
    }
    if (tied != not_tied && inst_->def_count != 0) {
      const Operand& result = function_.defs(*inst_)[0];
      const Operand& old = function_.uses(*inst_)[tied];
      require(!result.is_reg() || !old.is_reg() || result.id == old.id, "the tied source is not the result's register");
    }
    if (isa::is_vector_alu(row.unit)) check_constant_bus(row, tied);
  }

  [[nodiscard]] bool has_status() const { return has_any(inst_->modifiers.flags, isa::Flag::tfe); }

  /// The encoder checks the widths.
  void check_image(const isa::Row& row) const {
    const unsigned encoded = encoded_use_count(*inst_, row);
    require(inst_->def_count == row.def_count && encoded >= row.use_count &&
                inst_->def_count + encoded <= isa::Instruction::max_operands,
            "wrong number of operands");
    const unsigned address = row.def_count + isa::first_image_address;
    for (unsigned index = 0; index < row.def_count + encoded; ++index) {
      const Operand& operand = function_.operands[inst_->first_operand + index];
      const bool is_data = row.has(isa::Effect::stores) && index + 1 == row.def_count + encoded;
      check_slot(operand, is_data ? address + 1 : std::min(index, address), is_data && row.def_count != 0);
    }
  }

  void check_slot(const Operand& operand, unsigned index, bool tied) const {
    const isa::Slot& slot = isa::row(inst_->opcode).slots[index];
    const Accepts accepted = isa::accepts(target_, inst_->opcode, inst_->form, index);
    if (operand.is_none())
      return require(has_any(accepted, Accepts::absent) || accepted == Accepts::none, "an operand is missing");
    if (operand.is_constant()) {
      const bool is_inline = has_any(accepted, Accepts::inline_constant) &&
                             isa::is_inline_constant(target_, slot.type, operand.constant_bits());
      return require(is_inline || tied || has_any(accepted, Accepts::literal) || slot.type == isa::ValueType::field,
                     "a slot cannot hold this constant");
    }
    if (!operand.is_value() && !operand.is_reg()) return;
    const Bank bank = bank_of(function_, operand);
    const Accepts wanted = bank == Bank::sgpr ? Accepts::sgpr : bank == Bank::vgpr ? Accepts::vgpr : Accepts::agpr;
    // The allocator copies a tied value into the result's bank.
    require(has_any(accepted, wanted) || (tied && operand.is_value()), "a slot cannot hold this bank");
    if (operand.is_reg() && bank == Bank::sgpr && operand.id >= isa::reg::m0) return;
    if (index == 1 && is_indexed_move(*inst_)) return;
    const unsigned dwords = slot.type == isa::ValueType::lane_mask ? target_.mask_dwords() : slot.dwords;
    require(dwords == 0 || dwords + (index == 0 && has_status() ? 1 : 0) == operand.count,
            "an operand has the wrong width");
    if (!operand.is_reg() || operand.count == 1) return;
    const unsigned vector_alignment = target_.has(isa::Feature::aligned_vgpr_tuples) ? 2 : 1;
    const unsigned alignment = bank != Bank::sgpr ? vector_alignment : operand.count == 2 ? 2 : 4;
    require(operand.id % alignment == 0, "a tuple is not aligned");
  }

  void check_constant_bus(const isa::Row& row, unsigned tied) const {
    const auto uses = function_.uses(*inst_);
    std::vector<Operand> on_bus;
    if (row.has(isa::Effect::reads_vcc)) on_bus.push_back(Operand::reg(isa::reg::vcc));
    unsigned literals = 0;
    for (unsigned i = 0; i < row.use_count; ++i) {
      const Operand& source = uses[i];
      const isa::ValueType type = row.slots[row.def_count + i].type;
      const bool literal = source.is_constant() && type != isa::ValueType::field &&
                           !isa::is_inline_constant(target_, type, source.constant_bits());
      const bool scalar = (source.is_value() || source.is_reg()) && bank_of(function_, source) == Bank::sgpr;
      const bool free =
          source.is_reg() &&
          (source.id == isa::reg::null || (source.id == isa::reg::m0 && inst_->opcode == isa::Opcode::v_writelane_b32));
      const auto same = [&](const Operand& other) { return other.kind == source.kind && other.id == source.id; };
      if ((!literal && !scalar) || free || i == tied || std::any_of(on_bus.begin(), on_bus.end(), same)) continue;
      on_bus.push_back(source);
      literals += literal ? 1 : 0;
    }
    require(literals <= 1, "two different literals");
    require(on_bus.size() <= isa::constant_bus_limit(target_, inst_->opcode),
            "too many SGPRs and literals for the constant bus");
  }

  const Function& function_;
  const isa::Target& target_;
  std::vector<Definition> definitions_;
  BlockId block_ = 0;
  uint32_t position_ = 0;
  const Inst* inst_ = nullptr;
};

}  // namespace

void verify(const Function& function) { Verifier(function).run(); }

}  // namespace comber::mir
