// llvm_hazards CHIP FEATURES FILE...: runs LLVM's own hazard passes over finished code objects, and prints what they
// add. The status is 1 if they add anything.
//
// LLVM's disassembler turns each function back into machine IR. Some fixes are inserted whether or not they are there
// already, so the passes run twice, and what the second run adds again does not count.
#include <llvm/ADT/StringMap.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/InitializePasses.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <map>
#include <set>

namespace {

using namespace llvm;

const ExitOnError or_exit("llvm_hazards: ", 2);

/// The passes know instructions and registers by their names before encoding: those without the chip's suffix.
class PseudoNames {
 public:
  explicit PseudoNames(const TargetMachine& machine)
      : instructions_(*machine.getMCInstrInfo()), registers_(*machine.getMCRegisterInfo()) {
    for (unsigned i = 0; i < instructions_.getNumOpcodes(); ++i) opcodes_[instructions_.getName(i)] = i;
    for (unsigned i = 1; i < registers_.getNumRegs(); ++i) numbers_[registers_.getName(i)] = i;
  }

  /// One that a later chip renamed, and that is not listed here, stays as it is; it has the same flags.
  [[nodiscard]] unsigned opcode(unsigned encoded) const {
    static const std::map<StringRef, StringRef> renamed{
        {"S_WAIT_ALU", "S_WAITCNT_DEPCTR"},   {"V_ADD_CO_CI_U32", "V_ADDC_U32"},
        {"V_ADDC_CO_U32", "V_ADDC_U32"},      {"V_SUB_CO_CI_U32", "V_SUBB_U32"},
        {"V_SUBB_CO_U32", "V_SUBB_U32"},      {"V_SUBREV_CO_CI_U32", "V_SUBBREV_U32"},
        {"V_SUBBREV_CO_U32", "V_SUBBREV_U32"}};
    const StringRef full = instructions_.getName(encoded);
    std::string name = without_chip(full).str();
    // From gfx10 on, v_cmpx writes only exec.
    if (full.starts_with("V_CMPX") && full.contains("_gfx1") && name.find("_e32") != std::string::npos)
      name.insert(name.find("_e32"), "_nosdst");
    for (const auto& [now, before] : renamed) {
      if (StringRef(name).starts_with(now)) name.replace(0, now.size(), before);
    }
    // Without `_gfx9` a DS instruction is one that reads m0.
    const char* special = full.ends_with("_vcd") ? "_vgprcd_e64" : full.starts_with("DS_") ? "_gfx9" : "";
    for (const char* ending : {special, "", "_e64"}) {
      const auto found = opcodes_.find(name + ending);
      if (found != opcodes_.end() &&
          instructions_.get(found->second).getNumOperands() == instructions_.get(encoded).getNumOperands())
        return found->second;
    }
    return encoded;
  }

  [[nodiscard]] MCRegister reg(MCRegister encoded) const {
    const auto found = numbers_.find(without_chip(registers_.getName(encoded)));
    return found == numbers_.end() ? encoded : MCRegister(found->second);
  }

 private:
  static StringRef without_chip(StringRef name) {
    name.consume_back("_vi");
    return name.starts_with("V_DUAL") ? name.rsplit("_gfx").first : name.split("_gfx").first;
  }

  const MCInstrInfo& instructions_;
  const MCRegisterInfo& registers_;
  StringMap<unsigned> opcodes_;
  StringMap<unsigned> numbers_;
};

class Judge {
 public:
  Judge(TargetMachine& machine, const PseudoNames& names)
      : machine_(machine), names_(names), functions_(new MachineModuleInfoWrapperPass(&machine)) {
    module_.setDataLayout(machine.createDataLayout());
    passes_.add(functions_);
    for (const StringRef name : {"post-RA-hazard-rec", "amdgpu-wait-sgpr-hazards"})
      passes_.add(PassRegistry::getPassRegistry()->getPassInfo(name)->createPass());
  }

  void add_function(StringRef name, bool is_kernel, ArrayRef<uint8_t> bytes) {
    Function* function =
        Function::Create(FunctionType::get(Type::getVoidTy(context_), false), Function::ExternalLinkage, name, module_);
    function->setCallingConv(is_kernel ? CallingConv::AMDGPU_KERNEL : CallingConv::C);
    new UnreachableInst(context_, BasicBlock::Create(context_, "", function));
    MachineFunction& code = functions_->getMMI().getOrCreateMachineFunction(*function);
    code.getRegInfo().freezeReservedRegs();
    code.getProperties().setNoVRegs();
    fill(code, disassemble(bytes));
  }

  /// Returns how many instructions the passes added.
  unsigned run(StringRef file) {
    passes_.run(module_);
    const Additions once = additions();
    passes_.run(module_);
    Additions twice = additions();
    unsigned count = 0;
    for (const auto& [next, added] : once) {
      if (twice[next].size() >= 2 * added.size()) continue;
      count += added.size();
      outs() << file << ": " << next->getMF()->getName() << "+" << offsets_.at(next) << ": " << *added[0] << "  before "
             << *next;
    }
    return count;
  }

  [[nodiscard]] size_t instructions() const { return offsets_.size(); }

 private:
  using Listing = std::map<uint64_t, MCInst>;  ///< By offset.
  /// By the original instruction that follows them.
  using Additions = std::map<const MachineInstr*, std::vector<const MachineInstr*>>;

  Listing disassemble(ArrayRef<uint8_t> bytes) {
    const std::unique_ptr<MCDisassembler> decoder(
        machine_.getTarget().createMCDisassembler(*machine_.getMCSubtargetInfo(), functions_->getMMI().getContext()));
    Listing listing;
    for (uint64_t offset = 0, size = 0; offset < bytes.size(); offset += size) {
      if (decoder->getInstruction(listing[offset], size, bytes.slice(offset), offset, nulls()) == MCDisassembler::Fail)
        or_exit(createStringError("no instruction at offset " + Twine(offset)));
    }
    return listing;
  }

  [[nodiscard]] const MCInstrDesc& describe(const MCInst& inst) const {
    return machine_.getMCInstrInfo()->get(names_.opcode(inst.getOpcode()));
  }

  [[nodiscard]] std::optional<uint64_t> branch_target(uint64_t offset, const MCInst& inst) const {
    if (!describe(inst).isBranch() || inst.getNumOperands() != 1 || !inst.getOperand(0).isImm()) return {};
    return offset + 4 + 4 * int64_t{static_cast<int16_t>(inst.getOperand(0).getImm())};
  }

  void fill(MachineFunction& code, const Listing& listing) {
    std::map<uint64_t, MachineBasicBlock*> blocks{{0, nullptr}};
    for (auto at = listing.begin(); at != listing.end(); ++at) {
      if (const auto target = branch_target(at->first, at->second)) blocks[*target];
      if (describe(at->second).isTerminator() && std::next(at) != listing.end()) blocks[std::next(at)->first];
    }
    for (auto& [offset, block] : blocks) code.push_back(block = code.CreateMachineBasicBlock());
    MachineBasicBlock* current = nullptr;
    for (const auto& [offset, inst] : listing) {
      if (const auto start = blocks.find(offset); start != blocks.end()) {
        if (current != nullptr && !current->back().isBarrier() && !current->back().isReturn() &&
            !current->isSuccessor(start->second))
          current->addSuccessor(start->second);
        current = start->second;
      }
      const MachineInstrBuilder built = BuildMI(current, DebugLoc(), describe(inst));
      offsets_[built] = offset;
      if (const auto target = branch_target(offset, inst)) {
        built.addMBB(blocks[*target]);
        current->addSuccessor(blocks[*target]);
      } else {
        add_operands(built, inst);
      }
    }
  }

  void add_operands(const MachineInstrBuilder& built, const MCInst& inst) const {
    for (unsigned i = 0; i < built->getDesc().getNumOperands(); ++i) {
      // The disassembler drops a bit of the register that the second half of a pair accumulates into.
      const int tied = built->getDesc().getOperandConstraint(i, MCOI::TIED_TO);
      const unsigned from = tied >= 0 ? tied : i;
      const MCOperand operand = from < inst.getNumOperands() ? inst.getOperand(from) : MCOperand();
      if (operand.isReg()) {
        built.addReg(names_.reg(operand.getReg()), getDefRegState(i < built->getDesc().getNumDefs()));
      } else {
        built.addImm(operand.isImm() ? operand.getImm() : 0);
      }
    }
  }

  [[nodiscard]] Additions additions() const {
    Additions found;
    for (const Function& function : module_) {
      std::vector<const MachineInstr*> added;
      for (const MachineBasicBlock& block : *functions_->getMMI().getMachineFunction(function)) {
        for (const MachineInstr& inst : block.instrs()) {
          if (!offsets_.contains(&inst)) {
            added.push_back(&inst);
          } else if (!added.empty()) {
            found[&inst] = std::exchange(added, {});
          }
        }
      }
    }
    return found;
  }

  TargetMachine& machine_;
  const PseudoNames& names_;
  LLVMContext context_;
  Module module_{"code", context_};
  legacy::PassManager passes_;
  MachineModuleInfoWrapperPass* functions_;  ///< Owned by `passes_`.
  std::map<const MachineInstr*, uint64_t> offsets_;
};

void add_functions(const object::ELFObjectFileBase& file, Judge& judge) {
  std::set<std::string> names;
  for (const object::ELFSymbolRef symbol : file.symbols()) names.insert(or_exit(symbol.getName()).str());
  for (const object::ELFSymbolRef symbol : file.symbols()) {
    if (symbol.getELFType() != ELF::STT_FUNC || symbol.getSize() == 0) continue;
    const object::section_iterator section = or_exit(symbol.getSection());
    const StringRef bytes =
        or_exit(section->getContents()).substr(or_exit(symbol.getAddress()) - section->getAddress(), symbol.getSize());
    const StringRef name = or_exit(symbol.getName());
    judge.add_function(name, names.contains(name.str() + ".kd"), arrayRefFromStringRef(bytes));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) or_exit(createStringError("give a chip, its features and at least one code object"));
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  initializeCodeGen(*PassRegistry::getPassRegistry());
  const Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(triple, error)->createTargetMachine(triple, argv[1], argv[2], {}, std::nullopt));
  const PseudoNames names(*machine);
  size_t instructions = 0;
  unsigned added = 0;
  for (const char* path : ArrayRef(argv + 3, argv + argc)) {
    const auto file = or_exit(object::ObjectFile::createObjectFile(path));
    Judge judge(*machine, names);
    add_functions(cast<object::ELFObjectFileBase>(*file.getBinary()), judge);
    added += judge.run(path);
    instructions += judge.instructions();
  }
  outs() << added << " added to " << instructions << " instructions\n";
  return added == 0 ? 0 : 1;
}
