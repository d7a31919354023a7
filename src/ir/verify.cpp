#include "ir/verify.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "ir/text.h"
#include "support/error.h"

namespace comber::ir {
namespace {

/// The result's type, a colon, and the arguments' types, a letter each: `1` b1, `h` b16, `s` b32, `d` b64, `-` none;
/// `i` b32 or b64; `f` b16, b32 or b64; `l` b1, b32 or b64; `r` any of those; `w` whole dwords; `=` as the result;
/// `<` as the argument before. A final `*` repeats the last letter any number of times, and `?` is anything.
std::string_view signature(Op op) {
  const auto within = [op](Op first, Op last) { return op >= first && op <= last; };
  if (within(Op::bit_and, Op::bit_xor)) return "l:==";
  if (within(Op::shl, Op::ashr)) return "i:=s";
  if (within(Op::add, Op::ssub_sat)) return "i:==";
  if (within(Op::fshr, Op::perm)) return "s:sss";
  if (within(Op::popcount, Op::trailing_zeros)) return "s:i";
  if (within(Op::fadd, Op::fmul) || within(Op::copysign, Op::fmaximum) || op == Op::fdiv || op == Op::frem)
    return "f:==";
  if (op == Op::fma || op == Op::hw_med3 || op == Op::div_scale || op == Op::div_fixup) return "f:===";
  if (within(Op::fneg, Op::round_even) || op == Op::frexp_mantissa || within(Op::fsqrt, Op::hw_fract)) return "f:=";
  if (within(Op::pk_fmin, Op::pk_umax)) return op == Op::pk_fneg ? "i:=" : "s:ss";
  // clang-format off
  switch (op) {
    case Op::parameter: case Op::kernel_argument: case Op::input: case Op::aperture: return "i:";
    case Op::frame_address: case Op::stack_save: return "s:";
    case Op::symbol_address: return "d:";
    case Op::to_flat: return "d:s";
    case Op::from_flat: return "s:d";
    case Op::phi: return "r:=*";
    case Op::select: return "r:1==";
    case Op::concat: return "w:w*";
    case Op::extract: return "w:w";
    case Op::pack16: return "s:hh";
    case Op::trunc16: case Op::to_bfloat: return "h:s";
    case Op::zext: case Op::sext: return "i:r";
    case Op::iabs: return "i:=";
    case Op::bit_reverse: case Op::stack_allocate: return "s:s";
    case Op::icmp: return "1:i<";
    case Op::ldexp: return "f:=s";
    case Op::frexp_exponent: return "s:f";
    case Op::fcmp: return "1:f<";
    case Op::fclass: return "1:fs";
    case Op::div_scale_flag: return "1:f";
    case Op::div_fmas: return "f:===1";
    case Op::fconvert: return "f:f";
    case Op::sitofp: case Op::uitofp: return "f:i";
    case Op::fptosi: case Op::fptoui: return "i:f";
    case Op::pk_fadd: case Op::pk_fmul: return "i:==";
    case Op::pk_fma: return "i:===";
    case Op::fence: case Op::jump: case Op::unreachable: return "-:";
    case Op::stack_restore: return "-:s";
    case Op::call: return "?:i*";
    case Op::call_indirect: return "?:di*";
    case Op::branch: return "-:1";
    case Op::ret: return "-:i*";
    case Op::store: case Op::to_lds: case Op::from_lds: return "-:ws?*";
    case Op::load: case Op::atomic: return "?:ws?*";
    default: return "?:?*";
  }
  // clang-format on
}

bool matches(char letter, Type type, Type result, Type previous) {
  const bool is_integer = type == Type::b32 || type == Type::b64;
  // clang-format off
  switch (letter) {
    case '-': return type == Type::none;
    case '1': return type == Type::b1;
    case 'h': return type == Type::b16;
    case 's': return type == Type::b32;
    case 'd': return type == Type::b64;
    case 'i': return is_integer;
    case 'f': return is_integer || type == Type::b16;
    case 'l': return is_integer || type == Type::b1;
    case 'r': return type != Type::none && type <= Type::b64;
    case 'w': return type >= Type::b32;
    case '=': return type == result;
    case '<': return type == previous;
    default: return true;
  }
  // clang-format on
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
      const std::vector<BlockId>& succs = function_.blocks[pred].succs;
      require(std::find(succs.begin(), succs.end(), block_) != succs.end(), "a predecessor does not lead here");
    }
  }

  uint32_t& edges_to(BlockId block) {
    edge_counts_.resize(function_.blocks.size());
    return edge_counts_[block];
  }

  void check_uses(const DominatorTree& tree) {
    const std::vector<BlockId>& preds = function_.blocks[block_].preds;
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
    std::string_view letters = signature(inst.op);
    require(matches(letters[0], inst.type, inst.type, inst.type), "the result has the wrong type");
    letters.remove_prefix(2);
    const bool repeats = letters.ends_with('*');
    if (repeats) letters.remove_suffix(1);
    require(repeats ? inst.arg_count + 1 >= letters.size() : inst.arg_count == letters.size(),
            "the number of arguments is wrong");
    unsigned total = 0;
    for (unsigned i = 0; i < inst.arg_count; ++i) {
      const char letter = letters[std::min<size_t>(i, letters.size() - 1)];
      require(matches(letter, arg_type(i), inst.type, arg_type(i == 0 ? 0 : i - 1)), "an argument has the wrong type");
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
    if (inst.op >= Op::parameter && inst.op <= Op::input) require(block_ == 0, "it belongs in the entry block");
    if (inst.op == Op::parameter) {
      require(inst.aux < function_.parameters.size() && function_.parameters[inst.aux].type == inst.type,
              "there is no such parameter");
    }
    if (inst.op == Op::kernel_argument) require(inst.aux % 4 == 0, "the offset must be a multiple of 4");
    if (inst.op == Op::frame_address) require(inst.aux < function_.slots.size(), "there is no such slot");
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
