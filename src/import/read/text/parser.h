#pragma once

#include <vector>

#include "import/import.h"
#include "import/read/text/name_table.h"
#include "import/read/text/scanner.h"
#include "import/source.h"

namespace comber::import::text {

/// Reads LLVM IR that is laid out as LLVM prints it: one definition, label or instruction to a line.
/// A first sweep over the lines finds every top-level name, so only a function's own values are used before they are
/// known.
class Parser {
 public:
  Parser(source::Module& module, std::string_view text, const Request& request)
      : module_(module), types_(module.types), text_(text), in_(text), keeps_locations_(request.locations) {}
  void run();

 private:
  using Node = source::Node;
  using Ref = source::Ref;

  struct GlobalLine {
    const char* start;
    uint32_t body_lines = 0;
  };
  struct NamedType {
    const char* definition;
    TypeId type = void_type;
  };
  struct CachedConstant {
    uint64_t bits = 0;
    TypeId type = void_type;
    source::Opcode opcode = source::Opcode::argument;
    Ref ref = 0;
  };

  // module.cpp
  void sweep();
  void sweep_line(const char* line);
  void declare(const char* line, source::Global::Kind kind);
  void read_linkage(source::Global& global);
  void read_variable(source::Global& variable);
  void read_function(uint32_t index);
  void read_function_suffix(source::Global& function);
  void read_attribute_group();
  void read_function_attributes(source::Attributes& attributes, bool in_group);
  source::AttributesId read_value_attributes();
  void read_metadata_line();
  source::MetadataId read_metadata();
  source::MetadataId metadata_number();
  source::Metadata read_metadata_node();
  source::Metadata read_debug_node();

  // values.cpp
  std::string_view string();
  /// After `@` or `%`. A number stays in its digits.
  std::string_view name();
  uint32_t address_space(uint32_t otherwise);
  TypeId type();
  TypeId compound_type();
  TypeId named_type();
  TypeId function_type(TypeId result);
  Ref value(TypeId type);
  Ref typed_value() { return value(type()); }
  Ref constant(TypeId type);
  Ref cached_constant(source::Opcode opcode, TypeId type, uint64_t bits);
  Ref number_constant(TypeId type);
  Ref aggregate_constant(TypeId type);
  Ref constant_expression(TypeId type, std::string_view keyword);
  Ref global_reference(TypeId called_as = void_type);
  Ref add_checked(Node node, std::span<const Ref> operands);

  // instructions.cpp
  /// Gives the local name that comes next its place in `locals_`.
  uint32_t local_key();
  uint32_t numbered_key(uint64_t number);
  void define_local(uint32_t key, Ref definition);
  /// Defines the name that comes next if `is_named`, and otherwise the next number.
  uint32_t new_local(bool is_named);
  void block_operand();
  void read_body(source::Global& function);
  void read_instruction(source::Global& function);
  ir::Flag read_flags();
  /// The opcode of a keyword; `undef` if it is none.
  static source::Opcode find_opcode(std::string_view keyword);
  void read_operands(Node& node, const source::Global& function);
  void read_shuffle_mask();
  void read_switch();
  void read_call(Node& node);
  void read_access(Node& node);
  void read_ordering(Node& node);
  /// Accepts a comma, unless what follows it is metadata or an alignment.
  bool more_operands();
  void read_suffixes(Node& node);

  source::Module& module_;
  TypeTable& types_;
  std::string_view text_;
  Scanner in_;
  bool keeps_locations_;
  source::AttributesId only_no_undef_ = 0;  ///< The commonest set of attributes, once it has been seen.
  unsigned depth_ = 0;

  NameTable globals_;
  std::vector<GlobalLine> global_lines_;
  std::vector<const char*> attribute_lines_;
  std::vector<const char*> metadata_lines_;
  uint32_t numbered_metadata_ = 0;
  std::vector<source::AttributesId> attribute_groups_;
  NameTable type_names_;
  std::vector<NamedType> named_types_;
  std::array<TypeId, 10> pointer_types_{};
  std::array<CachedConstant, 256> cache_{};

  // Of the function being read. A numbered value's key is its number, and named ones come after `number_limit_`.
  source::Global* function_ = nullptr;
  NameTable local_names_;
  std::vector<Ref> locals_;  ///< By key: a node, `block_bit` and a block, or `no_ref`.
  uint32_t number_limit_ = 0;
  uint32_t next_number_ = 0;
  bool refers_forward_ = false;
  std::vector<Ref> unresolved_;  ///< Nodes that name blocks, or values defined later.
  std::vector<Ref> operands_;
  std::vector<uint32_t> literals_;
  std::vector<TypeId> argument_types_;
  static constexpr Ref block_bit = Ref{1} << 30;
};

}  // namespace comber::import::text
