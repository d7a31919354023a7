#include <algorithm>

#include "assembler/unit.h"
#include "isa/features.h"
#include "support/bits.h"

namespace comber::assembler {
namespace {

using object::DescriptorField;
using object::KernelDescriptor;

const DescriptorField& field_named(const isa::Target& target, std::string_view directive) {
  constexpr std::string_view prefix = ".amdhsa_";
  bool on_other_chips = false;
  for (const DescriptorField& field : object::descriptor_fields()) {
    if (!directive.starts_with(prefix) || field.name != directive.substr(prefix.size())) continue;
    if (field.exists_on(target)) return field;
    on_other_chips = true;
  }
  if (on_other_chips) fail("'{}' does not exist on {}", directive, target.processor->name);
  fail("expected a field of the kernel descriptor or '.end_amdhsa_kernel', not '{}'", directive);
}

bool sets(const KernelBlock& kernel, uint32_t KernelDescriptor::* member) {
  return std::ranges::any_of(kernel.settings,
                             [&](const KernelBlock::Setting& setting) { return setting.field->member == member; });
}

void complete(const isa::Target& target, const KernelBlock& kernel, KernelDescriptor& descriptor) {
  if (!sets(kernel, &KernelDescriptor::next_free_vgpr)) fail("'.amdhsa_next_free_vgpr' is required");
  if (!sets(kernel, &KernelDescriptor::next_free_sgpr)) fail("'.amdhsa_next_free_sgpr' is required");
  if (target.has(isa::Feature::unified_agprs)) {
    const uint32_t offset = descriptor.accum_offset;
    if (offset == 0 || offset % 4 != 0 || offset > align_up(std::max(descriptor.next_free_vgpr, 1U), 4)) {
      fail("'.amdhsa_accum_offset' must be given: a multiple of 4, and within the VGPRs");
    }
  }
  const unsigned implied = object::implied_user_sgprs(descriptor);
  if (!sets(kernel, &KernelDescriptor::user_sgpr_count)) descriptor.user_sgpr_count = implied;
  if (descriptor.user_sgpr_count < implied)
    fail("'.amdhsa_user_sgpr_count' is less than the {} that are enabled", implied);
}

}  // namespace

void read_kernel_block(Unit& unit, Cursor& cursor) {
  KernelBlock kernel{.name = cursor.name(), .place = unit.symbols.here, .position = unit.statements.position()};
  cursor.expect_end();
  const isa::Target& target = unit.target();
  if (unit.section().type == object::SectionType::zeros) fail("section '{}' can hold only zeros", unit.section().name);
  for (;;) {
    std::string_view line;
    if (!unit.statements.next(line))
      at_position(unit, kernel.position, [] { fail("no '.end_amdhsa_kernel' closes this"); });
    Cursor fields(line);
    const std::string_view word = fields.word();
    if (word == ".end_amdhsa_kernel") break;
    if (unit.statements.handle(word, fields)) continue;
    const DescriptorField& field = field_named(target, word);
    if (sets(kernel, field.member)) fail("'{}' is repeated", word);
    kernel.settings.push_back({&field, unit.symbols.parse(fields), unit.statements.position()});
    fields.expect_end();
  }
  unit.symbols.define_label(kernel.name + ".kd");
  unit.append(std::string(object::descriptor_bytes, 0));

  // The entry's offset is `kernel - descriptor`.
  const SymbolIndex code = unit.symbols.index_of(kernel.name);
  const SymbolIndex descriptor = unit.symbols.index_of(kernel.name + ".kd");
  const Place field{kernel.place.section, kernel.place.offset + object::descriptor_entry_field};
  unit.fixups.push_back({Fixup::Kind::data, 8, field, unit.symbols.difference(code, descriptor), kernel.position});
  unit.kernels.push_back(std::move(kernel));
  cursor = Cursor({});
}

void write_descriptor(Unit& unit, const KernelBlock& kernel) {
  KernelDescriptor descriptor = object::default_descriptor(unit.target());
  for (const KernelBlock::Setting& setting : kernel.settings) {
    at_position(unit, setting.position, [&] {
      const int64_t value = unit.symbols.evaluate_constant(setting.expression);
      if (static_cast<uint64_t>(value) > low_mask(setting.field->width)) fail("{} is out of range", value);
      descriptor.*setting.field->member = value;
    });
  }
  complete(unit.target(), kernel, descriptor);
  std::ranges::copy(object::encode_descriptor(unit.target(), descriptor),
                    &unit.result.object.sections[kernel.place.section].bytes[kernel.place.offset]);

  Symbol& code = unit.symbols[unit.symbols.index_of(kernel.name)];
  Symbol& symbol = unit.symbols[unit.symbols.index_of(kernel.name + ".kd")];
  symbol.type = object::SymbolType::object;
  symbol.size = object::descriptor_bytes;
  symbol.binding = code.binding;
  symbol.visibility = code.visibility;
  if (code.visibility == object::Visibility::normal) code.visibility = object::Visibility::protected_;
}

}  // namespace comber::assembler
