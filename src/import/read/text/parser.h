#pragma once

#include <optional>
#include <vector>

#include "import/import.h"
#include "import/read/check_attributes.h"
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
    std::optional<source::LinkageCode> linkage;  ///< Of a variable, if it is stated.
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
  void read_comdat_line();
  void read_target_line();
  /// With the visibility, which goes into `global`.
  std::optional<source::LinkageCode> read_linkage(source::Global& global);
  bool accept_comdat(const source::Global& global);
  void read_global_attachment(source::Global& global);
  void read_variable(source::Global& variable, std::optional<source::LinkageCode> linkage);
  void read_function(uint32_t index);
  /// Gives whether there are variable ones.
  bool read_parameters(source::Global& function, source::SignatureChecker& signature, uint32_t body_lines);

  // attributes.cpp
  /// False if none comes next.
  bool read_keyword(source::Attributes& attributes);
  void read_range(source::Attributes& attributes);
  source::Attributes read_value_attributes();
  /// Zero if lowering would find nothing in them.
  source::AttributesId keep(const source::Attributes& attributes);
  void read_own_attributes(source::Attributes& attributes);
  source::AttributesId read_function_attributes();
  void read_attribute_group();

  // metadata.cpp
  void read_metadata_line();
  source::MetadataId read_metadata();
  source::MetadataId read_attached_node();
  source::MetadataId metadata_number();
  source::Metadata read_metadata_node(bool is_distinct);
  source::Metadata read_tuple();
  source::Metadata read_debug_node(bool is_distinct);
  /// Reads nothing unless it reads all.
  bool read_usual_location(source::Metadata& node);
  void read_fields(source::DebugNode& node, std::string_view fields, bool is_distinct);
  void read_debug_record();
  /// `no_ref` if it is defined later.
  Ref read_debug_value();

  // values.cpp
  std::string_view string();
  /// After `@` or `%`. A number stays in its digits.
  std::string_view name();
  uint32_t address_space(uint32_t otherwise);
  TypeId type();
  /// `name` is that of the struct, if it has one.
  TypeId compound_type(uint32_t name = 0);
  TypeId named_type(uint32_t index);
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
  ir::Flag read_flags(source::Opcode opcode);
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
  /// Gives whether there was an alignment.
  bool read_suffixes(Node& node);

  source::Module& module_;
  TypeTable& types_;
  std::string_view text_;
  Scanner in_;
  bool keeps_locations_;
  source::AttributesId only_no_undef_ = 0;  ///< The commonest set of attributes, once it has been seen.
  unsigned depth_ = 0;

  bool is_past_target_ = false;
  uint64_t next_global_number_ = 0;
  NameTable globals_;
  NameTable comdats_;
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
  std::vector<Ref> unresolved_;        ///< Nodes that name blocks, or values defined later.
  std::vector<Ref> debug_references_;  ///< The stand-ins that debug records name.
  std::vector<std::pair<source::Annotation::Rule, source::MetadataId>> annotations_;
  std::vector<Ref> operands_;
  std::vector<uint32_t> literals_;
  std::vector<TypeId> argument_types_;
  static constexpr Ref block_bit = Ref{1} << 30;
};

}  // namespace comber::import::text
