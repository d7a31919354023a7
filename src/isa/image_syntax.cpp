#include <algorithm>
#include <bit>

#include "isa/image.h"
#include "isa/image_codec.h"
#include "isa/parse_operand.h"
#include "isa/printer.h"
#include "isa/syntax.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view dimension_prefix = "SQ_RSRC_IMG_";
constexpr std::array<Name, 8> dimension_names{"1D",       "2D",       "3D",      "CUBE",
                                              "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};

struct FlagName {
  Name name;
  ImageFlag flag;
};
/// In the order of assembly, where the cache policy follows the first.
constexpr std::array<FlagName, 7> flag_names{{{"unorm", ImageFlag::unnormalised},
                                              {"r128", ImageFlag::r128},
                                              {"a16", ImageFlag::a16},
                                              {"tfe", ImageFlag::tfe},
                                              {"lwe", ImageFlag::lwe},
                                              {"da", ImageFlag::array},
                                              {"d16", ImageFlag::d16}}};

/// LLVM's assembler counts the status among the result's registers only if `tfe` asks for it.
bool hides_status(ImageOperation operation, ImageControl control) {
  return !operation.has_data() && control.has(ImageFlag::lwe) && !control.has(ImageFlag::tfe);
}

void print_address(std::span<const Operand> runs, std::string& text) {
  const char* separator = runs.size() > 1 ? ", [" : ", ";
  for (const Operand& run : runs) print_register(run.reg, run.count, text += std::exchange(separator, ", "));
  if (runs.size() > 1) text += ']';
}

class ImageParser {
 public:
  ImageParser(const Target& target, Opcode opcode, Scanner& scanner, size_t start)
      : entry_(target, opcode, Form::native),
        operation_(image_operation(opcode)),
        scanner_(scanner),
        start_(start),
        instruction_{.opcode = opcode, .def_count = entry_.row.def_count, .use_count = first_image_address} {}

  Instruction run() {
    const size_t data_position = scanner_.position();
    const Operand data = parse_operand(scanner_).operand;
    scanner_.expect(',');
    read_address();
    for (unsigned index = 0; index <= (operation_.has_sampler() ? image_sampler : image_descriptor); ++index) {
      scanner_.expect(',');
      read_registers(instruction_.def_count + index);
    }
    while (!scanner_.at_end()) read_modifier();
    if (!has_dimension_ && entry_.generation() > 9 && operation_.kind != ImageKind::ray)
      scanner_.fail_here("expected a dimension, such as dim:SQ_RSRC_IMG_2D");
    instruction_.modifiers.immediate = as_immediate(control_);
    settle_address();
    place_data(data, data_position);
    ImageCode code;
    if (const Problem problem = encode_image(entry_.target, instruction_, code)) {
      scanner_.fail_at(problem.slot == Problem::whole ? start_ : positions_[problem.slot],
                       describe(entry_.target, instruction_, problem));
    }
    return instruction_;
  }

 private:
  [[nodiscard]] unsigned next_slot() const { return instruction_.def_count + instruction_.use_count; }

  void read_registers(unsigned slot) {
    positions_[slot] = scanner_.position();
    Written written;
    if (!take_register(scanner_, written)) scanner_.fail_here("expected a register");
    instruction_.operands[slot] = written.operand;
  }

  void read_address() {
    const bool is_list = scanner_.take('[');
    do {
      if (next_slot() + 1 == Instruction::max_operands) scanner_.fail_here("too many address registers");
      read_registers(next_slot());
      ++instruction_.use_count;
    } while (is_list && scanner_.take(','));
    if (is_list) scanner_.expect(']');
  }

  void read_dimension() {
    scanner_.expect(':');
    const size_t start = scanner_.position();
    std::string word;
    for (const char digit : {'1', '2', '3'}) word += word.empty() && scanner_.take(digit) ? std::string{digit} : "";
    word += scanner_.word();
    const std::string_view name =
        std::string_view(word).substr(word.starts_with(dimension_prefix) ? dimension_prefix.size() : 0);
    const auto* found = std::ranges::find(dimension_names, name, &Name::view);
    if (found == dimension_names.end()) scanner_.fail_at(start, "expected a dimension, such as SQ_RSRC_IMG_2D");
    control_.dimension = static_cast<ImageDimension>(found - dimension_names.begin());
    has_dimension_ = true;
  }

  void read_modifier() {
    scanner_.take(',');
    const size_t start = scanner_.position();
    const std::string_view name = scanner_.word();
    const auto* flag =
        std::ranges::find_if(flag_names, [&](const FlagName& known) { return same_word(name, known.name.view()); });
    if (flag != flag_names.end()) {
      control_.flags |= flag->flag;
    } else if (same_word(name, "dmask")) {
      scanner_.expect(':');
      control_.dmask = static_cast<uint8_t>(scanner_.integer("dmask", 0, 15));
    } else if (same_word(name, "dim") && entry_.generation() > 9) {
      read_dimension();
    } else if (!parse_cache_policy(entry_, name, scanner_, instruction_.modifiers.cache)) {
      scanner_.fail_at(
          start, fmt::format("'{}' is no modifier of this instruction on {}", name, entry_.target.processor->name));
    }
  }

  /// Older assemblers had only runs of 8 and 16 for the longer addresses.
  void settle_address() {
    Operand& run = instruction_.operands[instruction_.def_count + first_image_address];
    const unsigned dwords = image_address_dwords(entry_.target, operation_, control_);
    if (entry_.generation() > 9 && dwords > 4 && run.count == std::bit_ceil(dwords))
      run.count = static_cast<uint8_t>(dwords);
  }

  void place_data(Operand data, size_t position) {
    const auto dwords = static_cast<uint8_t>(image_data_dwords(entry_.target, operation_, control_));
    // `off` is encoded as v0.
    if (data.kind == Kind::none && operation_.kind == ImageKind::sample)
      data = {.kind = Kind::reg, .count = dwords, .reg = reg::v0};
    if (hides_status(operation_, control_) && data.count + 1 == dwords) data.count = dwords;
    if (operation_.transforms_ray() && image_addresses(instruction_).size() > 3)
      std::ranges::copy(image_addresses(instruction_).subspan(2, 2), &instruction_.operands[1]);
    const unsigned slot = operation_.has_data() ? instruction_.def_count + instruction_.use_count++ : 0;
    instruction_.operands[slot] = data;
    positions_[slot] = position;
    if (operation_.kind != ImageKind::atomic || (instruction_.modifiers.cache & cache::atomic_return) == 0) return;
    if (operation_.compares_and_swaps() && !control_.has(ImageFlag::tfe)) data.count /= 2;
    instruction_.operands[0] = data;
  }

  const Entry entry_;
  const ImageOperation operation_;
  Scanner& scanner_;
  const size_t start_;
  Instruction instruction_;
  std::array<size_t, Instruction::max_operands> positions_{};
  ImageControl control_;
  bool has_dimension_ = false;
};

}  // namespace

void print_image(const Target& target, const Instruction& instruction, std::string& text) {
  const ImageOperation operation = image_operation(instruction.opcode);
  const ImageControl control = image_control(instruction.modifiers);
  const Operand& data = operation.has_data() ? instruction.uses().back() : instruction.def(0);
  text.append(mnemonic(target, instruction.opcode)).append(" ");
  print_register(data.reg, data.count - (hides_status(operation, control) ? 1 : 0), text);
  print_address(image_addresses(instruction), text);
  for (const Operand& descriptor : instruction.uses().first(operation.has_sampler() ? 2 : 1))
    print_register(descriptor.reg, descriptor.count, text += ", ");
  if (control.dmask != 0) append_hexadecimal(control.dmask, text += " dmask:");
  if (target.processor->generation > 9 && operation.kind != ImageKind::ray) {
    text.append(" dim:").append(dimension_prefix);
    text.append(dimension_names[static_cast<unsigned>(control.dimension)].view());
  }
  for (const FlagName& known : flag_names) {
    if (control.has(known.flag)) text.append(" ").append(known.name.view());
    if (known.flag == ImageFlag::unnormalised)
      print_cache_policy(Entry(target, instruction.opcode, Form::native), instruction.modifiers.cache, text);
  }
}

Instruction parse_image(const Target& target, Opcode opcode, Scanner& scanner, size_t start) {
  return ImageParser(target, opcode, scanner, start).run();
}

}  // namespace comber::isa
