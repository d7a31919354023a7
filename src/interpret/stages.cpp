#include "interpret/stages.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "interpret/dispatch.h"
#include "interpret/workgroup.h"
#include "support/error.h"

namespace comber::interpret {
namespace {

/// Compares bytes, so that no field can be forgotten. Padding that differs only costs a run.
template <typename T>
bool same_bytes(std::span<const T> a, std::span<const T> b) {
  static_assert(std::is_trivially_copyable_v<T>);
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0);
}

bool same_code(const ir::Function& a, const ir::Function& b) {
  const auto same_value = [&](ir::Value value) {
    return same_bytes<ir::Inst>({&a[value], 1}, {&b[value], 1}) &&
           same_bytes<ir::KnownBits>({&a.known[value], 1}, {&b.known[value], 1});
  };
  const auto same_instruction = [&](ir::Value value) {
    return same_value(value) && std::ranges::equal(a.args(value), b.args(value)) &&
           std::ranges::all_of(a.args(value), same_value);
  };
  const auto same_block = [&](const ir::Block& x, const ir::Block& y) {
    return x.insts == y.insts && x.preds == y.preds && x.succs == y.succs && x.partial == y.partial &&
           std::ranges::all_of(x.insts, same_instruction);
  };
  return same_bytes<ir::Memory>(a.memory, b.memory) && same_bytes<ir::StackSlot>(a.slots, b.slots) &&
         std::ranges::equal(a.blocks, b.blocks, same_block);
}

/// The launch's buffers as they were given.
class SavedBuffers {
 public:
  explicit SavedBuffers(const emu::Launch& launch) : launch_(launch) {
    for (size_t index = 0; index < launch.part_count(); ++index)
      bytes_.emplace_back(launch.part(index).bytes.begin(), launch.part(index).bytes.end());
  }

  void restore() const {
    for (size_t index = 0; index < bytes_.size(); ++index)
      std::ranges::copy(bytes_[index], launch_.part(index).bytes.begin());
  }

 private:
  const emu::Launch& launch_;
  std::vector<std::vector<uint8_t>> bytes_;
};

/// The bytes of each buffer whose last store was of poison.
using PoisonedBytes = std::vector<std::vector<uint64_t>>;

PoisonedBytes find_poison(const Dispatch& dispatch) {
  PoisonedBytes result;
  for (const Object* buffer : dispatch.buffers) {
    std::vector<uint64_t>& offsets = result.emplace_back();
    for (uint64_t offset = 0; buffer != nullptr && offset < buffer->size; ++offset) {
      if (buffer->marks[offset].poison) offsets.push_back(offset);
    }
  }
  return result;
}

void require_no_new_poison(const PoisonedBytes& now, const PoisonedBytes& first) {
  for (size_t index = 0; index < now.size(); ++index) {
    for (const uint64_t offset : now[index]) {
      if (!std::ranges::binary_search(first[index], offset))
        fail("argument {}: poison is stored at byte {}, where the input stores none", index, offset);
    }
  }
}

}  // namespace

void Stages::add(std::string_view pass, const ir::Module& module, const isa::Target& target, bool knows_divergence) {
  Stage stage{std::string(pass), target, knows_divergence, std::make_shared<Program>(module.program)};
  const Stage* last =
      stages_.empty() || stages_.back().knows_divergence != knows_divergence ? nullptr : &stages_.back();
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const ir::Function& function = module.functions[index];
    const bool is_same =
        last != nullptr && index < last->functions.size() && same_code(*last->functions[index], function);
    stage.functions.push_back(is_same ? last->functions[index] : std::make_shared<ir::Function>(function));
  }
  stages_.push_back(std::move(stage));
}

void Stages::check(const emu::Launch& launch, const Comparison& compare, uint64_t step_limit) const {
  const SavedBuffers saved(launch);
  std::optional<PoisonedBytes> first_poison;
  std::vector<const ir::Function*> entered;  // In the latest run.
  for (const Stage& stage : stages_) {
    const auto is_unchanged = [&](const ir::Function* function) {
      return function->index < stage.functions.size() && stage.functions[function->index].get() == function;
    };
    if (!entered.empty() && std::ranges::all_of(entered, is_unchanged)) continue;
    try {
      Dispatch dispatch(stage, launch);
      run_workgroups(dispatch, step_limit);
      const PoisonedBytes poison = find_poison(dispatch);
      if (!first_poison) first_poison = poison;
      require_no_new_poison(poison, *first_poison);
      dispatch.finish();
      const std::vector<std::string> mismatches = compare();
      saved.restore();
      if (!mismatches.empty()) fail("{}", mismatches.front());
      entered.clear();
      for (uint32_t index = 0; index < stage.functions.size(); ++index) {
        if (dispatch.has_run(index)) entered.push_back(stage.functions[index].get());
      }
    } catch (Error& error) {
      error.diagnostic.message = fmt::format("after pass '{}': {}", stage.pass, error.what());
      throw;
    }
  }
}

}  // namespace comber::interpret
