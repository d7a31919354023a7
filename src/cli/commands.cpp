#include "cli/commands.h"

namespace comber::cli {

// Each is defined in <name>_command.cpp.
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_chips_command();
std::unique_ptr<Command> make_compile_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_emulate_command();
std::unique_ptr<Command> make_rtc_command();
std::unique_ptr<Command> make_selftest_command();
std::unique_ptr<Command> make_uniformity_command();
std::unique_ptr<Command> make_as_command();
std::unique_ptr<Command> make_dis_command();
std::unique_ptr<Command> make_extract_command();

namespace {

constexpr CommandEntry entries[] = {
    {"compile", make_compile_command, "Compile LLVM IR to assembly, an object file or a loadable code object",
     "  comber compile -mcpu=gfx942 matmul.ll -o matmul.hsaco\n"
     "  comber compile -mcpu=gfx1100 --verify --stats matmul.bc -o matmul.s\n"
     "  clang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx90a -O3 -emit-llvm -c a.cl -o - | comber compile - -o a.o"},
    {"run", make_run_command, "Run launch files on the strict emulator, and compare their results",
     "  comber run -mcpu=gfx942 matmul.json\n"
     "  comber run --code matmul.hsaco --stats matmul.json\n"
     "  comber run --quiet launches/"},
    {"emulate", make_emulate_command, "Run a HIP program on an emulated GPU, and report its kernels' faults",
     "  comber emulate -mcpu=gfx942 -- ./saxpy\n"
     "  comber emulate -mcpu=gfx1100 --fail-on-warning -- ctest --test-dir build"},
    {"rtc", make_rtc_command, "Run a program with Comber compiling what it gives to hipRTC",
     "  comber rtc -- python3 train.py"},
    {"selftest", make_selftest_command, "Run bundled launches on this machine's GPU, and write a report to send back",
     "  comber selftest\n"
     "  HIP_VISIBLE_DEVICES=1 comber selftest -o second-gpu.txt"},
    {"check", make_check_command, "Find missing waits and wait states in assembly or a code object",
     "  comber check -mcpu=gfx942 gemm.s\n"
     "  comber check --json --pedantic gemm.hsaco"},
    {"explain", make_explain_command, "Write a page on registers, occupancy, spills, and the cause of each wait",
     "  comber explain -mcpu=gfx942 matmul.ll -o report.html\n"
     "  comber explain --dynamic-lds=32768 attention.amdgcn -o report.html"},
    {"uniformity", make_uniformity_command, "Print the IR, with DIVERGENT: before each divergent value and branch",
     "  comber uniformity -mcpu=gfx942 matmul.ll | grep DIVERGENT"},
    {"as", make_as_command, "Assemble to an object file or a loadable code object",
     "  comber as -mcpu=gfx942 gemm.s -o gemm.hsaco\n"
     "  comber as -I include --defsym TILE=128 gemm.s -o gemm.o"},
    {"dis", make_dis_command, "Disassemble a code object or an object file",
     "  comber dis gemm.hsaco -o gemm.s\n"
     "  comber dis --show-encoding gemm.o | less"},
    {"extract", make_extract_command, "Take the code objects out of a HIP program or library",
     "  comber extract -mcpu=gfx90a librocrand.so -o kernels && comber check kernels/*"},
    {"chips", make_chips_command, "List the chips that -mcpu takes", "  comber chips\n  comber chips --json"},
};

}  // namespace

std::span<const CommandEntry> commands() { return entries; }

}  // namespace comber::cli
