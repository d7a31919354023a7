// LLVM's rules for the metadata that instructions and the module carry.
#include <algorithm>
#include <bit>

#include "import/read/check.h"

namespace comber::import::source {
namespace {

using Kind = Metadata::Kind;
using Members = std::span<const MetadataId>;

bool is_kind(const Module& module, MetadataId id, Kind kind) {
  return id < module.metadata.size() && module.metadata[id].kind == kind;
}

/// A domain has its identity and perhaps a name; a scope has its domain between the two.
bool is_scope_node(const Module& module, MetadataId id, size_t least) {
  const Members members = module.members(id);
  return (members.size() == least || (members.size() == least + 1 && is_kind(module, members[least], Kind::string))) &&
         (members[0] == id || is_kind(module, members[0], Kind::string));
}

class MetadataChecker {
 public:
  explicit MetadataChecker(const Module& module) : module_(module) {}

  void run() {
    // Most nodes are attached many times, in the same way.
    std::vector<const Annotation*> checked(module_.annotations.empty() ? 0 : module_.metadata.size());
    for (const Annotation& annotation : module_.annotations) {
      expect(is_kind(module_, annotation.id, Kind::tuple), "an attachment is no tuple");
      const Annotation* const earlier = std::exchange(checked[annotation.id], &annotation);
      expect((earlier != nullptr && *earlier == annotation) || is_valid(annotation), "an attachment is malformed");
    }
    for (const auto& [name, id] : module_.named_metadata) {
      expect(std::ranges::count(module_.named_metadata, name, &std::pair<std::string_view, MetadataId>::first) == 1 &&
                 module_.named_metadata.size() <= most_names && is_valid(name, module_.members(id)),
             "named metadata is unusual");
    }
  }

 private:
  /// Bounds each walk and each quadratic search; LLVM takes whatever is larger.
  static constexpr size_t most_names = 64;

  [[nodiscard]] bool is_string(MetadataId id) const { return is_kind(module_, id, Kind::string); }
  [[nodiscard]] bool are_strings(Members list) const {
    return std::ranges::all_of(list, [&](MetadataId id) { return is_string(id); });
  }
  [[nodiscard]] bool is_integer(MetadataId id) const {
    const Node* const value = module_.value(id);
    return value != nullptr && value->opcode == Opcode::scalar && module_.types[value->type].kind == TypeKind::integer;
  }
  [[nodiscard]] bool is_scalar(MetadataId id, TypeId type) const {
    const Node* const value = module_.value(id);
    return value != nullptr && value->opcode == Opcode::scalar && value->type == type;
  }

  [[nodiscard]] bool is_valid(const Annotation& annotation) const {
    using enum Annotation::Rule;
    const Members list = module_.members(annotation.id);
    const TypeInfo& type = module_.types[annotation.type];
    const Opcode opcode = annotation.opcode;
    const bool is_access = opcode == Opcode::load || opcode == Opcode::store || opcode == Opcode::atomic_rmw ||
                           opcode == Opcode::cmpxchg || opcode == Opcode::call;
    const bool loads_pointer = opcode == Opcode::load && type.kind == TypeKind::pointer;
    const bool is_size = list.size() == 1 && is_scalar(list[0], i64_type);
    switch (annotation.rule) {
      case range:
        return (opcode == Opcode::load || opcode == Opcode::call) && type.scalar == TypeKind::integer &&
               are_ranges(list, type.element);
      case address_spaces: return is_access && are_ranges(list, i32_type);
      case accuracy: return type.is_float() && list.size() == 1 && is_accuracy(list[0]);
      case scopes: return is_scope_list(module_, annotation.id);
      case access_tag: return is_access && is_access_tag(list);
      case weights: return are_weights(list, annotation.targets);
      case non_null: return loads_pointer && list.empty();
      case dereferenceable: return loads_pointer && is_size;
      case alignment: return loads_pointer && is_size && checked_alignment(module_.number(list[0])) != 0;
      case group: return opcode == Opcode::load || opcode == Opcode::store;
      case remarks: return !list.empty() && are_strings(list);
      case relaxations: {
        const auto is_tag = [&](MetadataId id) {
          return module_.members(id).size() == 2 && are_strings(module_.members(id));
        };
        return (opcode == Opcode::fence || (is_access && opcode != Opcode::call)) &&
               (is_tag(annotation.id) || std::ranges::all_of(list, is_tag));
      }
      default: return false;
    }
  }

  /// One range may wrap. Several must rise as signed numbers, with gaps between them.
  [[nodiscard]] bool are_ranges(Members bounds, TypeId type) const {
    if (bounds.empty() || bounds.size() % 2 != 0) return false;
    if (!std::ranges::all_of(bounds, [&](MetadataId id) { return is_scalar(id, type); })) return false;
    const auto bound = [&](MetadataId id) { return sign_extend(module_.number(id), module_.types[type].width); };
    if (bounds.size() == 2) return bound(bounds[0]) != bound(bounds[1]);
    return std::ranges::adjacent_find(bounds, std::greater_equal(), bound) == bounds.end();
  }

  [[nodiscard]] bool is_accuracy(MetadataId id) const {
    constexpr uint64_t infinity = 0x7f80'0000;
    return is_scalar(id, float_type) && module_.number(id) != 0 && module_.number(id) < infinity;
  }

  [[nodiscard]] bool are_weights(Members list, uint32_t targets) const {
    if (list.size() < 2 || module_.text(list[0]) != "branch_weights") return false;
    list = list.subspan(module_.text(list[1]) == "expected" ? 2 : 1);
    return targets != 0 && list.size() == targets &&
           std::ranges::all_of(list, [&](MetadataId id) { return is_integer(id); });
  }

  /// A name, a parent and a zero, up to a root that has no parent.
  [[nodiscard]] bool is_scalar_type(MetadataId id) const {
    for (size_t step = 0; step < most_names; ++step) {
      const Members type = module_.members(id);
      if (type.size() < 2) return step != 0 && is_kind(module_, id, Kind::tuple);
      if (type.size() != 3 || !is_string(type[0]) || !is_scalar(type[2], i64_type) || module_.number(type[2]) != 0)
        return false;
      id = type[1];
    }
    return false;
  }

  /// Type-based alias analysis: the offset must lead from the base type, through its fields, to the accessed type.
  [[nodiscard]] bool is_access_tag(Members tag) const {
    if (tag.size() < 3 || tag.size() > 4 || !is_scalar_type(tag[1]) || !is_scalar(tag[2], i64_type)) return false;
    if (tag.size() == 4 && (!is_integer(tag[3]) || module_.number(tag[3]) > 1)) return false;
    MetadataId base = tag[0];
    uint64_t offset = module_.number(tag[2]);
    for (size_t step = 0; step < most_names && base != tag[1]; ++step) {
      const Members type = module_.members(base);
      if (type.size() < 3 || type.size() % 2 == 0 || !is_string(type[0])) return false;
      if (offset != 0 && is_scalar_type(base)) return false;
      size_t chosen = 0;
      for (size_t field = 1; field < type.size(); field += 2) {
        if (!is_kind(module_, type[field], Kind::tuple) || !is_scalar(type[field + 1], i64_type)) return false;
        if (field > 1 && module_.number(type[field + 1]) < module_.number(type[field - 1])) return false;
        if (module_.number(type[field + 1]) <= offset) chosen = field;
      }
      if (chosen == 0) return false;
      base = type[chosen];
      offset -= module_.number(type[chosen + 1]);
    }
    return base == tag[1] && offset == 0;
  }

  [[nodiscard]] bool is_valid(std::string_view name, Members list) const {
    const auto all = [&](const auto& holds) {
      return std::ranges::all_of(list, [&](MetadataId id) { return holds(module_.members(id)); });
    };
    if (name == "llvm.module.flags")
      return list.size() <= most_names && all([&](Members flag) { return is_flag(flag, list); });
    if (name == "llvm.errno.tbaa") return all([&](Members tag) { return is_access_tag(tag); });
    if (name != "llvm.ident" && name != "llvm.commandline") return true;
    return all([&](Members words) { return words.size() == 1 && is_string(words[0]); });
  }

  /// A way to merge, a name of its own, and a value.
  [[nodiscard]] bool is_flag(Members flag, Members all) const {
    enum Merging : uint8_t { error = 1, warning, replace = 4, most = 7, least };
    if (flag.size() != 3 || !is_integer(flag[0]) || !is_string(flag[1])) return false;
    const std::string_view name = module_.text(flag[1]);
    const auto is_namesake = [&](MetadataId id) {
      return module_.members(id).size() == 3 && module_.text(module_.members(id)[1]) == name;
    };
    if (std::ranges::count_if(all, is_namesake) != 1 || name == "Linker Options" || name == "CG Profile") return false;
    const uint64_t merging = module_.number(flag[0]);
    const bool keeps_one = merging == error || merging == warning || merging == replace;
    if (is_integer(flag[2]))
      return keeps_one || ((merging == most || merging == least) && module_.number(flag[2]) <= INT8_MAX);
    return keeps_one && is_string(flag[2]) && name.starts_with("amdgpu");
  }

  const Module& module_;
};

}  // namespace

Annotation::Rule annotation_rule(std::string_view kind) {
  using enum Annotation::Rule;
  if (kind == "tbaa") return access_tag;
  if (kind == "alias.scope" || kind == "noalias") return scopes;
  if (kind == "range") return range;
  if (kind == "fpmath") return accuracy;
  if (kind == "noalias.addrspace") return address_spaces;
  if (kind == "prof") return weights;
  if (kind == "nonnull") return non_null;
  if (kind == "dereferenceable" || kind == "dereferenceable_or_null") return dereferenceable;
  if (kind == "align") return alignment;
  if (kind == "invariant.group") return group;
  if (kind == "annotation") return remarks;
  if (kind == "mmra") return relaxations;
  const bool is_free = kind.starts_with("amdgpu.") || kind.starts_with("kernel_arg_") || kind == "dbg" ||
                       kind == "llvm.loop" || kind == "invariant.load" || kind == "noundef" || kind == "nontemporal" ||
                       kind == "srcloc" || kind == "tbaa.struct" || kind == "unpredictable" || kind == "callees" ||
                       kind == "DIAssignID" || kind == "nosanitize" || kind == "heapallocsite" ||
                       kind == "reqd_work_group_size" || kind == "work_group_size_hint" || kind == "vec_type_hint" ||
                       kind == "absolute_symbol" || kind == "llvm.amdgcn.lds.kernel.id";
  return is_free ? none : unknown;
}

void annotate(Module& module, const Node& node, Annotation::Rule rule, MetadataId id) {
  if (rule == Annotation::Rule::none) return;
  const bool branches = node.opcode == Opcode::switch_on || (node.opcode == Opcode::br && node.operand_count != 0);
  const uint32_t targets = branches                        ? node.literal_count
                           : node.opcode == Opcode::select ? 2
                           : node.opcode == Opcode::call   ? 1
                                                           : 0;
  module.annotations.push_back({rule, node.opcode, node.type, targets, id});
}

bool is_scope_list(const Module& module, MetadataId id) {
  return std::ranges::all_of(module.members(id), [&](MetadataId scope) {
    return is_scope_node(module, scope, 2) && is_scope_node(module, module.members(scope)[1], 1);
  });
}

void check_metadata(const Module& module) { MetadataChecker(module).run(); }

}  // namespace comber::import::source
