#include "ir/verify.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "ir/text.h"
#include "support/error.h"

namespace comber::ir {
namespace {

bool matches(TypeClass wanted, Type type, Type result, Type previous) {
  const bool is_integer = type == Type::b32 || type == Type::b64;
  switch (wanted) {
    case TypeClass::none: return type == Type::none;
    case TypeClass::b1: return type == Type::b1;
    case TypeClass::b16: return type == Type::b16;
    case TypeClass::b32: return type == Type::b32;
    case TypeClass::b64: return type == Type::b64;
    case TypeClass::integer: return is_integer;
    case TypeClass::real: return is_integer || type == Type::b16;
    case TypeClass::logic: return is_integer || type == Type::b1;
    case TypeClass::scalar: return type != Type::none && type <= Type::b64;
    case TypeClass::dwords: return type >= Type::b32;
    case TypeClass::any: return true;
    case TypeClass::same: return type == result;
    case TypeClass::like: return type == previous;
  }
  return false;
}

class Verifier {
 public:
  Verifier(const Function& function, const Program& program)
      : function_(function), program_(program), positions_(function.insts.size(), no_value) {}

  void run() {
    require(!function_.blocks.empty() && function_.blocks[0].preds.empty(), "the entry must have no predecessor");
    require(function_.known.size() == function_.insts.size(), "`known` must be as long as `insts`");
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) check_block();
    Function graph{.blocks = function_.blocks};
    compute_dominators(graph);
    for (block_ = 1; block_ < graph.blocks.size(); ++block_) {
      require(graph.blocks[block_].dominator < block_, "a block must be reachable, and come after its dominator");
    }
    const DominatorTree tree(graph);
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      for (const Value value : function_.blocks[block_].insts) {
        value_ = value;
        check_uses(tree);
        check_types();
        check_aux();
      }
    }
  }

 private:
  void require(bool condition, std::string_view rule) const {
    if (condition) return;
    if (value_ == no_value) fail("invalid IR in b{}: {}", block_, rule);
    std::string types;
    for (const Value arg : function_.args(value_)) {
      types += (types.empty() ? "" : ", ") + (arg < function_.insts.size() ? name(function_[arg].type) : "?");
    }
    fail("invalid IR at instruction {} of b{}, {} {}({}): {}", positions_[value_], block_, name(function_[value_].type),
         name(function_[value_].op), types, rule);
  }

  void check_block() {
    const Block& block = function_.blocks[block_];
    bool past_phis = false;
    for (uint32_t i = 0; i < block.insts.size(); ++i) {
      require(block.insts[i] < function_.insts.size(), "an instruction does not exist");
      const bool is_repeated = std::exchange(positions_[value_ = block.insts[i]], i) != no_value;
      const Inst& inst = function_[value_];
      require(!is_repeated && !is_floating(inst.op), "it is in a list twice, or is a constant");
      require(inst.block == block_, "it names another block");
      require(is_terminator(inst.op) == (i + 1 == block.insts.size()), "a terminator must come last, and only there");
      require(inst.op != Op::phi || (!past_phis && inst.arg_count == block.preds.size()),
              "phis come first, with one argument per predecessor");
      past_phis = past_phis || inst.op != Op::phi;
    }
    value_ = no_value;
    require(!block.insts.empty(), "the block is empty");
    const Op last = function_[block.insts.back()].op;
    require(block.succs.size() == (last == Op::branch ? 2
                                   : last == Op::jump ? 1
                                                      : 0),
            "the successors do not suit the terminator");
    require(last != Op::branch || block.succs[0] != block.succs[1], "a branch's successors must differ");
    for (const BlockId successor : block.succs) {
      require(successor < function_.blocks.size(), "a successor does not exist");
      ++edges_to(successor);
    }
    for (const BlockId pred : block.preds) {
      require(pred < function_.blocks.size(), "a predecessor does not exist");
      const Edges& succs = function_.blocks[pred].succs;
      require(std::find(succs.begin(), succs.end(), block_) != succs.end(), "a predecessor does not lead here");
    }
  }

  uint32_t& edges_to(BlockId block) {
    edge_counts_.resize(function_.blocks.size());
    return edge_counts_[block];
  }

  void check_uses(const DominatorTree& tree) {
    const Edges& preds = function_.blocks[block_].preds;
    require(edges_to(block_) == preds.size(), "the block does not list each predecessor once");
    const std::span<const Value> args = function_.args(value_);
    const bool is_phi = function_[value_].op == Op::phi;
    for (size_t i = 0; i < args.size(); ++i) {
      require(args[i] < function_.insts.size(), "an argument does not exist");
      const Inst& definition = function_[args[i]];
      require(definition.type != Type::none, "an argument has no result");
      if (is_floating(definition.op)) continue;
      require(positions_[args[i]] != no_value, "an argument is in no block");
      const bool is_ahead = is_phi || definition.block != block_ || positions_[args[i]] < positions_[value_];
      require(is_ahead && tree.dominates(definition.block, is_phi ? preds[i] : block_),
              "an argument's definition does not dominate it");
    }
  }

  [[nodiscard]] Type arg_type(unsigned index) const { return function_[function_.arg(value_, index)].type; }

  void check_types() const {
    const Inst& inst = function_[value_];
    const OpInfo& row = info(inst.op);
    require(matches(row.result, inst.type, inst.type, inst.type), "the result has the wrong type");
    require(row.repeats ? inst.arg_count + 1 >= row.operand_count : inst.arg_count == row.operand_count,
            "the number of arguments is wrong");
    unsigned total = 0;
    for (unsigned i = 0; i < inst.arg_count; ++i) {
      const TypeClass wanted = row.operands[std::min(i, row.operand_count - 1U)];
      require(matches(wanted, arg_type(i), inst.type, arg_type(i == 0 ? 0 : i - 1)), "an argument has the wrong type");
      total += dwords(arg_type(i));
    }
    if (inst.op == Op::concat) require(total == dwords(inst.type), "the parts do not add up");
    if (inst.op == Op::extract)
      require(uint64_t{inst.aux} + dwords(inst.type) <= total, "it reaches past its argument");
    if (inst.op == Op::zext || inst.op == Op::sext) {
      require(inst.type == Type::b64 ? arg_type(0) == Type::b32 : arg_type(0) < Type::b32,
              "it must extend by one step");
    }
  }

  void check_memory(const Inst& inst) const {
    require(inst.aux < function_.memory.size(), "it has no description");
    if (inst.op == Op::fence) return;
    const Memory& memory = function_.memory[inst.aux];
    if (inst.op == Op::transposing_load)
      return require(info(memory.transposition).has(IntrinsicTrait::transposes), "that intrinsic does not transpose");
    if (is_image(inst.op)) {
      require(inst.arg_count > memory.descriptor_args() + (memory.image.has_data() ? 1 : 0), "it has no address");
      return require(inst.op == Op::image_write || !memory.image.has_data(), "a read has no data");
    }
    const bool has_second = inst.op == Op::atomic ? memory.atomic == AtomicOp::compare_exchange : memory.cluster;
    const unsigned data = inst.op == Op::load ? 0 : has_second ? 2 : 1;
    require(inst.arg_count == memory.address_args() + data, "the number of arguments is wrong");
    const Space space = memory.access.space;
    const bool is_short = space == Space::lds || space == Space::gds || space == Space::scratch;
    require(arg_type(0) == (space == Space::buffer ? Type::b128
                            : is_short             ? Type::b32
                                                   : Type::b64),
            "the address does not suit the address space");
    if (inst.op == Op::to_lds || inst.op == Op::from_lds) return;
    const Type type = inst.op == Op::load ? inst.type : arg_type(memory.address_args());
    const unsigned bytes = memory.access.bytes;
    require(
        bytes == 1 || bytes == 2 ? type == Type::b32 || type == Type::b16 : bytes != 0 && 8 * bytes == bit_width(type),
        "the access's size does not suit its value");
  }

  void check_aux() const {
    const Inst& inst = function_[value_];
    if (is_memory(inst.op)) check_memory(inst);
    if (inst.op == Op::intrinsic) {
      require(inst.arg_count == info(static_cast<Intrinsic>(inst.aux)).operand_count,
              "the number of arguments is wrong");
    }
    if (is_arrival(inst.op)) require(block_ == 0, "it belongs in the entry block");
    if (inst.op == Op::parameter) {
      require(inst.aux < function_.parameters.size() && function_.parameters[inst.aux].type == inst.type,
              "there is no such parameter");
    }
    if (inst.op == Op::kernel_argument) require(inst.aux % 4 == 0, "the offset must be a multiple of 4");
    if (inst.op == Op::frame_address || is_lifetime_marker(inst.op))
      require(inst.aux < function_.slots.size(), "there is no such slot");
    if (inst.op == Op::inline_asm) require(inst.aux < function_.assembly.size(), "there is no such statement");
    if (inst.op == Op::symbol_address || inst.op == Op::call) {
      require(inst.aux < program_.symbols.size(), "there is no such symbol");
      require(inst.op != Op::call || program_.symbols[inst.aux].kind == Symbol::Kind::function,
              "the callee is not a function");
    }
  }

  const Function& function_;
  const Program& program_;
  std::vector<uint32_t> positions_;  ///< Of each instruction in its block.
  std::vector<uint32_t> edge_counts_;
  BlockId block_ = 0;
  Value value_ = no_value;
};

}  // namespace

void verify(const Function& function, const Program& program) { Verifier(function, program).run(); }

}  // namespace comber::ir
