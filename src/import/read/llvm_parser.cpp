// Parsing and verifying with LLVM, and what is said when that fails.
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include <llvm/ADT/StringExtras.h>
#include "import/read/llvm23.h"
#include "import/read/llvm_limits.h"
#include "import/read/readers.h"
#include "support/process_hooks.h"

namespace comber::import {
namespace {

/// Text has no version of its own, but clang signs what it writes.
std::string note_on_version(llvm::StringRef text) {
  unsigned major = 0;
  // Device libraries bring the names of older compilers.
  while (!(text = text.split("clang version ").second).empty()) {
    if (unsigned named = 0; !text.consumeInteger(10, named)) major = std::max(major, named);
  }
  if (major == 0 || major == LLVM_VERSION_MAJOR) return {};
  if (major == source::newest_llvm)
    return fmt::format("; this text is from LLVM {}, not all of which can be read", major);
  if (major < LLVM_VERSION_MAJOR) {
    return fmt::format("; this text is from LLVM {}, and LLVM {} has dropped some of its syntax: try bitcode", major,
                       LLVM_VERSION_MAJOR);
  }
  return fmt::format("; this text is from LLVM {}, and the newest that can be read is LLVM {}", major,
                     source::newest_llvm);
}

/// Editors, terminals and web pages put in characters that cannot be seen, and LLVM only says what it expected instead.
void refuse_stray_character(const llvm::SMDiagnostic& problem) {
  const llvm::StringRef line = problem.getLineContents();
  bool in_string = false;
  for (size_t at = 0; at < line.size() && (in_string || line[at] != ';'); ++at) {
    in_string = in_string != (line[at] == '"');
    if (in_string || llvm::isPrint(line[at]) || line[at] == '\t') continue;
    const llvm::StringRef rest = line.substr(at);
    const std::string what = rest.starts_with("\xc2\xa0") ? "a no-break space"
                             : rest.starts_with("\x1b")   ? "a terminal's colour code"
                                                          : fmt::format("the byte {:#04x}", rest.bytes_begin()[0]);
    throw Error({.line = static_cast<uint32_t>(problem.getLineNo()),
                 .column = static_cast<uint32_t>(at + 1),
                 .message = what + " stands here; outside strings and comments, LLVM IR is plain ASCII"});
  }
}

/// Replaces words that older clangs write, LLVM no longer parses, and the code does not depend on. Columns stay put.
std::string without_retired_words(std::string_view old) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> words{
      {{", inrange i", ",         i"}, {"DW_CC_LLVM_OpenCLKernel", "DW_CC_normal           "}}};
  std::string text(old);
  for (const auto& [retired, replacement] : words) {
    for (size_t at = old.find(retired); at != std::string_view::npos; at = old.find(retired, at + 1)) {
      const std::string_view before = old.substr(0, at).substr(old.rfind('\n', at) + 1);
      if (std::ranges::count(before, '"') % 2 == 0) text.replace(at, retired.size(), replacement);
    }
  }
  return text;
}

std::unique_ptr<llvm::Module> parse_as_written(std::string_view text, llvm::LLVMContext& context) {
  llvm::SourceMgr sources;
  const std::string current = without_retired_words(text);
  const unsigned buffer = sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(current), llvm::SMLoc());
  auto module = std::make_unique<llvm::Module>("", context);
  llvm::SMDiagnostic problem;
  // Upgrading debug information would run the verifier, and abort if it found a fault.
  llvm::LLParser parser(sources.getMemoryBuffer(buffer)->getBuffer(), sources, problem, module.get(), nullptr, context);
  // A malformed layout stays, for the parser to refuse.
  const auto replace_layout = [](llvm::StringRef, llvm::StringRef stated) -> std::optional<std::string> {
    if (llvm::errorToBool(llvm::DataLayout::parse(stated).takeError())) return std::nullopt;
    return data_layout;
  };
  if (!parser.Run(false, replace_layout)) return module;
  refuse_stray_character(problem);
  throw Error({.line = static_cast<uint32_t>(std::max(problem.getLineNo(), 0)),
               .column = static_cast<uint32_t>(problem.getColumnNo() + 1),
               .message = problem.getMessage().str() + note_on_version(text)});
}

std::unique_ptr<llvm::Module> parse_text(std::string_view text, llvm::LLVMContext& context) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) fail("the text is UTF-16; save it as UTF-8");
  check_text_limits(text);
  try {
    return parse_as_written(text, context);
  } catch (const Error& first) {
    try {
      return parse_as_written(source::in_older_syntax(text), context);
    } catch (const Error& second) {
      if (second.diagnostic.line != first.diagnostic.line) throw;
    }
    throw;  // Its column is that of the text as written.
  }
}

[[noreturn]] void refuse_bitcode(llvm::MemoryBufferRef buffer, llvm::Error error) {
  const std::string cause = llvm::toString(std::move(error));
  llvm::Expected<std::string> producer = llvm::getBitcodeProducerString(buffer);
  llvm::StringRef version = producer ? llvm::StringRef(*producer) : "";
  if (!producer) llvm::consumeError(producer.takeError());
  unsigned major = 0;
  if (version.consume_front("LLVM") && !version.consumeInteger(10, major) && major > LLVM_VERSION_MAJOR) {
    if (major == source::newest_llvm)
      fail("this bitcode is damaged, or has a rare feature of LLVM {} that cannot be read: {}", major, cause);
    fail("this bitcode is from LLVM {}, and the newest that can be read is LLVM {}: {}", major, source::newest_llvm,
         cause);
  }
  fail("the bitcode is damaged or cut short in its {} bytes: {}", buffer.getBufferSize(), cause);
}

/// Reads function by function: reading the whole module would run the verifier, and abort if it found a fault.
std::unique_ptr<llvm::Module> parse_bitcode(std::string_view bytes, llvm::LLVMContext& context) {
  const llvm::MemoryBufferRef buffer(bytes, "");
  llvm::Expected<std::unique_ptr<llvm::Module>> module = llvm::getLazyBitcodeModule(buffer, context);
  if (!module) refuse_bitcode(buffer, module.takeError());
  for (llvm::Function& function : **module) {
    if (llvm::Error error = function.materialize()) refuse_bitcode(buffer, std::move(error));
  }
  if (llvm::Error error = (*module)->materializeMetadata()) refuse_bitcode(buffer, std::move(error));
  return std::move(*module);
}

/// LLVM's verifier takes these for plain functions.
void verify_newer_intrinsics(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (!function.isIntrinsic() || function.getIntrinsicID() != llvm::Intrinsic::not_intrinsic) continue;
    const llvm::Intrinsic::ID twin = llvm::Intrinsic::lookupIntrinsicID(source::older_twin(function.getName()));
    llvm::SmallVector<llvm::Type*> overloads;
    if (twin != llvm::Intrinsic::not_intrinsic &&
        !llvm::Intrinsic::getIntrinsicSignature(twin, function.getFunctionType(), overloads))
      fail("invalid IR: '{}' has the wrong type", function.getName().str());
  }
}

/// Faults in debug information only cost the locations.
void verify(llvm::Module& module) {
  bool broken_debug_info = false;
  if (!llvm::verifyModule(module, nullptr, &broken_debug_info)) {
    if (broken_debug_info) llvm::StripDebugInfo(module);
    return;
  }
  Diagnostic problem;
  llvm::raw_string_ostream stream(problem.message);
  stream << "invalid IR: ";
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || !llvm::verifyFunction(function, &stream)) continue;
    problem.function = function.getName();
    break;
  }
  if (problem.function.empty()) llvm::verifyModule(module, &stream, &broken_debug_info);
  problem.message = llvm::StringRef(problem.message).take_front(1000).rtrim().str();
  throw Error(std::move(problem));
}

/// A label's address becomes its number in its function, and a computed `goto` a switch.
void number_labels(llvm::Function& function) {
  llvm::IntegerType* const word = llvm::Type::getInt64Ty(function.getContext());
  llvm::DenseMap<const llvm::BasicBlock*, llvm::ConstantInt*> numbers;
  for (llvm::BasicBlock& block : function) {
    llvm::BlockAddress* const address = llvm::BlockAddress::lookup(&block);
    if (address == nullptr) continue;
    llvm::ConstantInt* const number = llvm::ConstantInt::get(word, numbers.size() + 1);
    numbers[&block] = number;
    address->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(number, address->getType()));
  }
  for (llvm::BasicBlock& block : function) {
    auto* const jump = llvm::dyn_cast<llvm::IndirectBrInst>(block.getTerminator());
    if (jump == nullptr || jump->getNumDestinations() == 0) continue;
    auto* const number = llvm::CastInst::CreatePointerCast(jump->getAddress(), word, "", jump->getIterator());
    auto* const choice = llvm::SwitchInst::Create(number, jump->getDestination(0), 0, jump->getIterator());
    // Every edge stays, for the phis' sake. One that is repeated or has no label gets a number that nothing has.
    uint64_t unused = ~uint64_t{0};
    for (llvm::BasicBlock* const target : llvm::drop_begin(llvm::successors(jump))) {
      llvm::ConstantInt* const own = numbers.lookup(target);
      const bool is_new = own != nullptr && choice->findCaseValue(own) == choice->case_default();
      choice->addCase(is_new ? own : llvm::ConstantInt::get(word, unused--), target);
    }
    jump->eraseFromParent();
  }
}

bool is_bitcode(std::string_view input) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(input.data());
  return input.size() >= 4 && llvm::isBitcode(bytes, bytes + input.size());
}

source::Module parse_and_describe(const Request& request) {
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  std::unique_ptr<llvm::Module> module =
      (is_bitcode(request.bytes) ? parse_bitcode : parse_text)(request.bytes, *context);
  shorten_alias_chains(*module);
  verify(*module);
  verify_newer_intrinsics(*module);
  for (llvm::Function& function : *module) number_labels(function);
  source::Module result = describe_module(*module, request);
  if (request.exits_soon) {
    std::ignore = module.release();
    std::ignore = context.release();
  }
  return result;
}

source::Module read_directly(const Request& request) {
  std::optional<source::Module> module;
  run_on_deep_stack(request.bytes.size(), [&] { module = parse_and_describe(request); });
  return std::move(module).value();
}

}  // namespace

source::Module read_with_llvm(const Request& request) {
  // LLVM's reader of bitcode trusts its input, and damage can crash it.
  const auto trial = [](const void* context) { read_directly(*static_cast<const Request*>(context)); };
  const auto survives = process_hooks.survives;
  if (survives != nullptr && is_bitcode(request.bytes) && !survives(trial, &request, request.bytes.size())) {
    refuse_bitcode({request.bytes, ""}, llvm::createStringError("LLVM's reader breaks down on it"));
  }
  return read_directly(request);
}

}  // namespace comber::import
