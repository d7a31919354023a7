#pragma once

#include <vector>

#include "import/import.h"
#include "import/read/bitcode/bitstream.h"
#include "import/read/check_attributes.h"
#include "import/source.h"

namespace comber::import::bitcode {

/// C's, SPIR's for functions, or `fastcc`, which has no variable arguments.
inline bool is_usual_convention(uint64_t number, bool is_variadic) {
  return number == 0 || number == 75 || (number == 8 && !is_variadic);
}

/// Reads one module of bitcode from LLVM 20 to 23.
class Parser {
 public:
  Parser(source::Module& module, const Request& request)
      : module_(module), types_(module.types), request_(request), in_(request.bytes) {}
  void run();

 private:
  using Node = source::Node;
  using Ref = source::Ref;

  struct AttributeGroup {
    uint32_t position = 0;  ///< All ones for the function, zero for its result, and then its parameters.
    source::AttributesId attributes = 0;
  };

  /// Enters the block just found, and calls `read()` for each of its records. Inner blocks are skipped.
  template <typename Read>
  void for_each_record(const Read& read) {
    in_.enter();
    for (Bitstream::Entry entry = in_.next(); entry != Bitstream::Entry::end; entry = in_.next()) {
      if (entry == Bitstream::Entry::block) {
        in_.skip();
        continue;
      }
      rest_ = in_.fields();
      read();
    }
  }
  /// Takes the record's next field.
  uint64_t field() {
    source::expect(!rest_.empty(), "a record is too short");
    return std::exchange(rest_, rest_.subspan(1))[0];
  }
  uint64_t field_or(uint64_t otherwise) { return rest_.empty() ? otherwise : field(); }
  /// The sign is in the lowest bit.
  uint64_t signed_field() {
    const uint64_t value = field();
    return (value & 1) == 0 ? value >> 1 : value == 1 ? uint64_t{1} << 63 : -(value >> 1);
  }
  TypeId type_field() {
    const uint64_t index = field();
    source::expect(index < type_ids_.size(), "a type is not defined");
    return type_ids_[index];
  }
  /// Takes that many fields as characters.
  std::string_view characters(uint64_t count);

  // module.cpp
  void find_string_table();
  void read_module();
  void read_module_block();
  void read_module_record();
  source::Global& read_global(source::Global::Kind kind);
  void read_variable();
  void read_function_record();
  void read_type();
  void read_attribute_group();
  void read_ranges(source::Attributes& attributes, source::Keyword keyword, uint64_t count);
  /// Checks a list of attributes on a function of this type, or on the call that is in `operands_`.
  void check_attributes(uint64_t list, TypeId function, source::SignatureChecker::Place place, FunctionKind convention);
  void check_global_attachment(uint64_t kind) const;
  [[nodiscard]] source::AttributesId attributes_at(uint64_t list, uint32_t position) const;
  void read_constants();
  Node read_constant(TypeId type, uint64_t first_value, Ref first_ref);
  Node read_number(TypeId type);
  Node read_data(TypeId type);
  void read_metadata();
  void read_metadata_strings();
  /// From its number plus one; zero is none.
  [[nodiscard]] source::MetadataId metadata_id(uint64_t number) const;

  // debug.cpp
  source::Metadata read_debug_node();
  void read_debug_record(source::Global& function);

  // bodies.cpp
  /// Reads the bodies that anything kept can reach. Each other one becomes `unreachable`.
  void read_reached_bodies();
  void read_wanted_bodies();
  void want_body(Ref ref);

  // function.cpp
  /// Gives it its attributes and its arguments.
  void begin_function(source::Global& function);
  void read_function(source::Global& function);
  void read_function_block(source::Global& function, size_t first_value);
  void read_attachments(source::Global& function);
  void read_instruction(source::Global& function);
  void read_operands(Node& node);
  void read_access(Node& node);
  void read_atomicity(Node& node);
  void read_call(Node& node);
  void read_shuffle_mask();
  /// Adds an operand, and gives its type. One that is defined later has `type`, or a field that says which.
  TypeId operand(TypeId type = void_type);
  TypeId operand_at(uint64_t number, TypeId type, bool is_callee = false);
  [[nodiscard]] bool is_intrinsic(const Node& constant) const {
    return constant.opcode == source::Opcode::global && source::is_intrinsic(module_.globals[constant.aux]);
  }
  static source::Opcode cast_opcode(uint64_t code);
  static source::Opcode binary_opcode(uint64_t code, bool is_float);
  static ir::Flag operation_flags(source::Opcode opcode, uint64_t bits);

  source::Module& module_;
  TypeTable& types_;
  const Request& request_;
  Bitstream in_;
  std::span<const uint64_t> rest_;  ///< Of the current record.

  std::string_view string_table_;
  uint32_t alloca_space_ = 0;
  std::vector<TypeId> type_ids_;
  std::vector<AttributeGroup> attribute_groups_;
  std::vector<std::vector<AttributeGroup>> attribute_lists_{1};
  std::vector<std::string_view> scope_names_;
  std::span<char> spare_characters_;  ///< In the latest of the module's strings that `characters` made.
  std::vector<std::string_view> kind_names_;
  std::vector<uint8_t> attachment_kinds_;  ///< Beside `kind_names_`: a source::Attachment, or past them all.
  std::vector<source::Annotation::Rule> kind_rules_;
  std::vector<TypeId> checked_calls_;  ///< By attribute list: the type of the last call that it suited.
  uint64_t comdats_ = 0;
  std::vector<std::string_view> sections_;
  std::vector<uint64_t> global_details_;  ///< By global: its initialiser's number plus one, or its attribute list.
  std::vector<uint32_t> bodies_;          ///< The functions whose blocks are to come, in order.
  size_t next_body_ = 0;
  std::vector<Bitstream::Bookmark> unread_;  ///< By global.
  std::vector<std::pair<uint32_t, Bitstream::Bookmark>> wanted_;
  size_t scanned_constants_ = 0;
  std::vector<Ref> values_;  ///< By the bitcode's numbers.
  /// A function's metadata is numbered from `shared_metadata_` on, and lies from `own_metadata_` on.
  uint32_t shared_metadata_ = ~uint32_t{0};
  uint32_t own_metadata_ = 0;
  std::vector<std::pair<std::string_view, source::Metadata>> named_;  ///< It has no number, so it is added last.

  source::Global* function_ = nullptr;
  bool refers_forward_ = false;
  bool has_bundle_ = false;  ///< For the next call.
  std::vector<Ref> unresolved_;
  std::vector<Ref> operands_;
  std::vector<uint32_t> literals_;
};

}  // namespace comber::import::bitcode
