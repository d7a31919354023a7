#include "opt/abi.h"

namespace comber::opt::abi {

Layout::Layout(uint32_t inputs, unsigned result_dwords, std::span<const ir::Type> arguments)
    : inputs_(inputs), in_registers_(static_cast<unsigned>(arguments.size())) {
  for_each_input(inputs, [&](Input which) {
    parameters_.push_back(which <= Input::workgroup_id_z ? ir::Type::b32 : ir::Type::b64);
  });
  if (returns_in_memory(result_dwords)) parameters_.push_back(ir::Type::b32);
  first_argument_ = static_cast<unsigned>(parameters_.size());
  parameters_.insert(parameters_.end(), arguments.begin(), arguments.end());
  unsigned total = 0;
  for (const ir::Type type : parameters_) total += ir::dwords(type);
  if (total <= register_dwords) return;
  for (; total >= register_dwords; parameters_.pop_back()) total -= ir::dwords(arguments[--in_registers_]);
  parameters_.push_back(ir::Type::b32);
  for (const ir::Type type : arguments.subspan(in_registers_)) {
    stack_offsets_.push_back(stack_bytes_);
    stack_bytes_ += 4 * ir::dwords(type);
  }
}

}  // namespace comber::opt::abi
