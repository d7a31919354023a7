// Parsing and verifying with LLVM, and what is said when that fails.
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "import/read/readers.h"
#include "import/read/trial.h"

namespace comber::import {
namespace {

constexpr const char* data_layout =
    "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-"
    "p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-"
    "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

/// LLVM's parser recurses once for each open bracket.
void check_nesting(std::string_view text) {
  unsigned depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == ';') i = std::min(text.find(c == '"' ? '"' : '\n', i + 1), text.size());
    if ((c == ')' || c == ']' || c == '}' || c == '>') && depth != 0) --depth;
    if ((c != '(' && c != '[' && c != '{' && c != '<') || ++depth <= type_depth_limit) continue;
    throw Error({.line = static_cast<uint32_t>(llvm::StringRef(text.substr(0, i)).count('\n') + 1),
                 .column = static_cast<uint32_t>(i - text.rfind('\n', i)),
                 .message = fmt::format("brackets nest more deeply than the limit of {}", type_depth_limit)});
  }
}

/// Text has no version of its own, but clang signs what it writes.
std::string note_on_version(llvm::StringRef text) {
  unsigned major = 0;
  if (text.rsplit("clang version ").second.consumeInteger(10, major) || major == LLVM_VERSION_MAJOR) return {};
  if (major < LLVM_VERSION_MAJOR) {
    return fmt::format("; this text is from LLVM {}, and LLVM {} has dropped some of its syntax: try bitcode", major,
                       LLVM_VERSION_MAJOR);
  }
  return fmt::format("; this text is from LLVM {}, and the newest that can be read is LLVM {}", major,
                     LLVM_VERSION_MAJOR);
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

std::unique_ptr<llvm::Module> parse_text(std::string_view text, llvm::LLVMContext& context) {
  check_nesting(text);
  llvm::SourceMgr sources;
  const std::string current = without_retired_words(text);
  const unsigned buffer = sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(current), llvm::SMLoc());
  auto module = std::make_unique<llvm::Module>("", context);
  llvm::SMDiagnostic problem;
  // Upgrading debug information would run the verifier, and abort if it found a fault.
  llvm::LLParser parser(sources.getMemoryBuffer(buffer)->getBuffer(), sources, problem, module.get(), nullptr, context);
  if (!parser.Run(false, [](llvm::StringRef, llvm::StringRef) { return std::optional<std::string>(data_layout); })) {
    return module;
  }
  throw Error({.line = static_cast<uint32_t>(std::max(problem.getLineNo(), 0)),
               .column = static_cast<uint32_t>(problem.getColumnNo() + 1),
               .message = problem.getMessage().str() + note_on_version(text)});
}

[[noreturn]] void refuse_bitcode(llvm::MemoryBufferRef buffer, llvm::Error error) {
  const std::string cause = llvm::toString(std::move(error));
  llvm::Expected<std::string> producer = llvm::getBitcodeProducerString(buffer);
  llvm::StringRef version = producer ? llvm::StringRef(*producer) : "";
  if (!producer) llvm::consumeError(producer.takeError());
  unsigned major = 0;
  if (version.consume_front("LLVM") && !version.consumeInteger(10, major) && major > LLVM_VERSION_MAJOR) {
    fail("this bitcode is from LLVM {}, and the newest that can be read is LLVM {}: {}", major, LLVM_VERSION_MAJOR,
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

source::Module read_directly(const Request& request) {
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  std::unique_ptr<llvm::Module> module =
      (is_bitcode(request.bytes) ? parse_bitcode : parse_text)(request.bytes, *context);
  verify(*module);
  for (llvm::Function& function : *module) number_labels(function);
  source::Module result = describe_module(*module, request);
  if (request.exits_soon) {
    std::ignore = module.release();
    std::ignore = context.release();
  }
  return result;
}

}  // namespace

source::Module read_with_llvm(const Request& request) {
  // LLVM's reader of bitcode trusts its input, and damage can crash it.
  const auto trial = [](const void* context) { read_directly(*static_cast<const Request*>(context)); };
  if (is_bitcode(request.bytes) && !survives(trial, &request, request.bytes.size())) {
    refuse_bitcode({request.bytes, ""}, llvm::createStringError("LLVM's reader breaks down on it"));
  }
  return read_directly(request);
}

}  // namespace comber::import
