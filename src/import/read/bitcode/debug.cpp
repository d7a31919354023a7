// Debug information: nodes of metadata, and the records that stand between instructions.
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "import/read/bitcode/parser.h"

namespace comber::import::bitcode {

using namespace llvm::bitc;
using namespace llvm::dwarf;
using source::DebugNode;
using source::Metadata;
using Kind = Metadata::Kind;

namespace {

/// Where a kind of record has each field; zero if nowhere.
struct Layout {
  uint8_t record;
  uint16_t tag;  ///< Zero if the record's second field has it.
  uint8_t name, linkage_name, scope, file, line, type, elements, size, offset, flags, code;
  uint8_t indirect_sizes;  ///< The bit of the first field which says that size and offset are metadata.
};

// clang-format off
constexpr std::array<Layout, 14> layouts{{
    // record                      tag                      name link scope file line type elements size offset flags code
    {METADATA_LOCAL_VAR,          DW_TAG_variable,                2, 0, 1, 3, 4, 5,  0, 0, 0,  7,  6, 0},
    {METADATA_LEXICAL_BLOCK,      DW_TAG_lexical_block,           0, 0, 1, 2, 3, 0,  0, 0, 4,  0,  0, 0},
    {METADATA_LEXICAL_BLOCK_FILE, DebugNode::block_file,          0, 0, 1, 2, 0, 0,  0, 0, 0,  0,  0, 0},
    {METADATA_SUBPROGRAM,         DW_TAG_subprogram,              2, 3, 1, 4, 5, 6, 15, 0, 0, 11,  0, 0},
    {METADATA_SUBROUTINE_TYPE,    DW_TAG_subroutine_type,         0, 0, 0, 0, 0, 0,  2, 0, 0,  1,  0, 0},
    {METADATA_DERIVED_TYPE,       0,                              2, 0, 5, 3, 4, 6,  0, 7, 9, 10, 12, 2},
    {METADATA_COMPOSITE_TYPE,     0,                              2, 0, 5, 3, 4, 6, 11, 7, 9, 10,  0, 4},
    {METADATA_BASIC_TYPE,         0,                              2, 0, 0, 0, 0, 0,  0, 3, 0,  0,  5, 2},
    {METADATA_COMPILE_UNIT,       DW_TAG_compile_unit,            0, 0, 0, 2, 0, 0,  0, 0, 0,  8,  1, 0},
    {METADATA_SUBRANGE,           DW_TAG_subrange_type,           0, 0, 0, 0, 0, 0,  0, 1, 0,  0,  0, 6},
    {METADATA_ENUMERATOR,         DW_TAG_enumerator,              2, 0, 0, 0, 0, 0,  0, 0, 3,  0,  0, 0},
    {METADATA_NAMESPACE,          DW_TAG_namespace,               2, 0, 1, 0, 0, 0,  0, 0, 0,  0,  0, 0},
    {METADATA_GLOBAL_VAR,         DW_TAG_variable,                2, 3, 1, 4, 5, 6,  0, 0, 0,  0,  0, 0},
    {METADATA_GLOBAL_VAR_EXPR,    DebugNode::variable_expression, 0, 0, 1, 0, 0, 0,  0, 0, 0,  0,  0, 0}}};
// clang-format on

}  // namespace

Metadata Parser::read_debug_node() {
  if (!request_.locations || rest_.empty()) return {Kind::other};
  const auto at = [&](size_t index) { return index != 0 && index < rest_.size() ? rest_[index] : 0; };
  const auto dword = [&](size_t index) { return static_cast<uint32_t>(at(index)); };
  if (in_.code() == METADATA_EXPRESSION) return module_.expression(rest_.subspan(1));
  if (in_.code() == METADATA_LOCATION)
    return {Kind::location, metadata_id(at(3) + 1), dword(1), dword(2), metadata_id(at(4))};
  const auto* const layout = std::ranges::find(layouts, in_.code(), &Layout::record);
  if (layout == layouts.end()) return {Kind::other};
  const auto node = [&](size_t index) { return metadata_id(at(index)); };
  const auto size = [&](size_t index) {
    return (rest_[0] & layout->indirect_sizes) != 0 ? module_.number(node(index)) : at(index);
  };
  DebugNode read{.tag = layout->tag != 0 ? layout->tag : static_cast<uint16_t>(at(1)),
                 .line = dword(layout->line),
                 .code = dword(layout->code),
                 .flags = dword(layout->flags),
                 .size = size(layout->size),
                 .offset = size(layout->offset),
                 .name = module_.text(node(layout->name)),
                 .linkage_name = module_.text(node(layout->linkage_name)),
                 .scope = node(layout->scope),
                 .file = node(layout->file),
                 .type = node(layout->type),
                 .elements = node(layout->elements)};
  if (read.tag == DW_TAG_enumerator) {
    read.code = rest_[0] >> 1 & 1;
    const uint64_t bits = (read.offset & 1) == 0 ? read.offset >> 1 : -(read.offset >> 1) | uint64_t{1} << 63;
    read.offset = read.code != 0 ? bits : sign_extend(bits, std::clamp(dword(1), 1U, 64U));
  }
  return module_.debug(read);
}

/// A record follows the instruction that it stands before.
void Parser::read_debug_record(source::Global& function) {
  const unsigned code = in_.code();
  if (!request_.locations || code == FUNC_CODE_DEBUG_RECORD_LABEL || function.nodes.empty()) return;
  source::DebugRecord& record = function.debug_records.emplace_back();
  record.location = metadata_id(field() + 1);
  record.variable = metadata_id(field() + 1);
  record.expression = metadata_id(field() + 1);
  record.before = static_cast<Ref>(function.nodes.size() - 1);
  record.is_address = code == FUNC_CODE_DEBUG_RECORD_DECLARE;
  uint64_t number = values_.size();
  if (code == FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE) {
    number -= field();
  } else if (code == FUNC_CODE_DEBUG_RECORD_VALUE || record.is_address) {
    const source::MetadataId id = metadata_id(field() + 1);
    if (module_.is(id, Kind::value)) record.value = module_.metadata[id].first;
    if (module_.is(id, Kind::local)) number = module_.metadata[id].first;
  }
  if (number < values_.size()) record.value = values_[number];
}

}  // namespace comber::import::bitcode
