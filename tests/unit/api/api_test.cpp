#include <comber.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

using Result = std::unique_ptr<const comber_result, decltype(&comber_free)>;

Result own(const comber_result* result) { return {result, comber_free}; }
std::string output_of(const Result& result) { return {result->output, result->output_size}; }

/// A kernel that multiplies each lane's element by `factor`, in a loop and through a call.
std::string scaling_module(unsigned factor) {
  return R"(target triple = "amdgcn-amd-amdhsa"
define internal i32 @add(i32 %a, i32 %b) noinline {
  %sum = add i32 %a, %b
  ret i32 %sum
}
define amdgpu_kernel void @scale(ptr addrspace(1) %data) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %element = load i32, ptr addrspace(1) %place
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %total = phi i32 [0, %entry], [%sum, %loop]
  %sum = call i32 @add(i32 %total, i32 %element)
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, )" +
         std::to_string(factor) + R"(
  br i1 %again, label %loop, label %exit
exit:
  store i32 %sum, ptr addrspace(1) %place
  ret void
})";
}

comber_options for_chip(const char* chip) {
  comber_options options = comber_default_options();
  options.cpu = chip;
  return options;
}

Result compile(const std::string& module, const comber_options& options) {
  return own(comber_compile(module.data(), module.size(), &options));
}

TEST(Api, CompilesAndRuns) {
  comber_options options = for_chip("gfx942:xnack-");
  options.keep_assembly = true;
  const Result code = compile(scaling_module(3), options);
  ASSERT_EQ(code->status, COMBER_SUCCESS) << code->diagnostics[0].text;
  EXPECT_STREQ(code->target, "gfx942:xnack-");
  EXPECT_NE(std::string(code->assembly).find(".amdhsa_kernel scale"), std::string::npos);
  ASSERT_EQ(code->kernel_count, 1U);
  EXPECT_STREQ(code->kernels[0].name, "scale");
  EXPECT_EQ(code->kernels[0].waves, 8U);

  std::array<uint32_t, 4> data{1, 2, 3, 4};
  const comber_argument argument{COMBER_BUFFER, data.data(), sizeof data};
  comber_launch launch{.group_size = {4}, .arguments = &argument, .argument_count = 1};
  EXPECT_EQ(own(comber_run(code->output, code->output_size, &launch))->status, COMBER_SUCCESS);
  EXPECT_EQ(data, (std::array<uint32_t, 4>{3, 6, 9, 12}));

  // One element beyond a tiny buffer is an error too.
  launch.group_size[0] = 5;
  EXPECT_EQ(own(comber_run(code->output, code->output_size, &launch))->status, COMBER_REFUSED);
}

TEST(Api, DisassemblyAssemblesAgain) {
  const Result code = compile(scaling_module(3), for_chip("gfx1100"));
  const Result text = own(comber_disassemble(code->output, code->output_size, nullptr));
  const Result again = own(comber_assemble(text->output, text->output_size, nullptr));
  ASSERT_EQ(again->status, COMBER_SUCCESS) << again->diagnostics[0].text;
  const Result second_text = own(comber_disassemble(again->output, again->output_size, nullptr));
  EXPECT_NE(output_of(second_text).find("s_swappc_b64"), std::string::npos);
  EXPECT_EQ(second_text->output_size, text->output_size);
}

TEST(Api, ChecksAssembly) {
  const comber_options options = for_chip("gfx942");
  const auto check = [&](const std::string& wait) {
    const std::string text = "k:\ns_load_dword s2, s[0:1], 0\n" + wait + "\nv_mov_b32 v0, s2\ns_endpgm";
    return own(comber_check(text.data(), text.size(), &options));
  };
  EXPECT_EQ(check("s_waitcnt lgkmcnt(0)")->status, COMBER_SUCCESS);
  const Result result = check("");
  ASSERT_EQ(result->status, COMBER_FINDINGS);
  EXPECT_EQ(result->diagnostics[0].line, 4U);
}

TEST(Api, AMistakeComesBackWithItsPlace) {
  comber_options options = for_chip("gfx942");
  options.name = "broken.ll";
  const Result result = compile("\ndefine void @f() {\n  frobnicate\n}", options);
  EXPECT_EQ(result->status, COMBER_REFUSED);
  EXPECT_EQ(result->output_size, 0U);
  ASSERT_EQ(result->diagnostic_count, 1U);
  EXPECT_EQ(result->diagnostics[0].severity, COMBER_ERROR);
  EXPECT_EQ(result->diagnostics[0].line, 3U);
  EXPECT_TRUE(std::string(result->diagnostics[0].text).starts_with("broken.ll:3:3: error: "));
}

TEST(Api, WrongArgumentsAreToldFromWrongInput) {
  EXPECT_EQ(compile(scaling_module(1), for_chip("gfx9999"))->status, COMBER_BAD_ARGUMENT);
  comber_options options = for_chip("gfx942");
  EXPECT_EQ(own(comber_compile(nullptr, 8, &options))->status, COMBER_BAD_ARGUMENT);
  EXPECT_EQ(own(comber_run("", 0, nullptr))->status, COMBER_BAD_ARGUMENT);
  EXPECT_EQ(own(comber_disassemble("\177ELF", 4, nullptr))->status, COMBER_REFUSED);
  options.opt_level = 4;
  EXPECT_EQ(compile(scaling_module(1), options)->status, COMBER_BAD_ARGUMENT);
  comber_free(nullptr);
}

TEST(Api, TheScratchLimitHasAStatusOfItsOwn) {
  const std::string module = R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @deep(i32 %index) {
  %array = alloca [1024 x i32], addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 1, ptr addrspace(5) %place
  ret void
})";
  comber_options options = for_chip("gfx942");
  options.max_scratch = 4095;
  const Result result = compile(module, options);
  EXPECT_EQ(result->status, COMBER_OVER_SCRATCH_LIMIT);
  EXPECT_GE(result->needed_scratch, 4096U);
  options.max_scratch = 8192;
  EXPECT_EQ(compile(module, options)->status, COMBER_SUCCESS);
}

struct Job {
  std::string module;
  comber_options options;
  comber_status status;
  std::string output;
};

/// One in five is wrong: cut short, damaged bitcode, or a call to nothing.
std::vector<Job> mixed_jobs() {
  constexpr std::array chips{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"};
  std::vector<Job> jobs;
  for (unsigned index = 0; index < 120; ++index) {
    std::string module = scaling_module(index + 1);
    if (index % 15 == 0) module.resize(module.size() - 1 - index);
    if (index % 15 == 5) module.insert(0, "BC\xc0\xde");
    if (index % 15 == 10)
      module += "\ndeclare void @absent()\ndefine amdgpu_kernel void @k() {\ncall void @absent()\nret void\n}";
    comber_options options = for_chip(chips[index % chips.size()]);
    options.threads = index % 7 == 0 ? 2 : 1;
    const Result result = compile(module, options);
    EXPECT_EQ(result->status, index % 5 == 0 ? COMBER_REFUSED : COMBER_SUCCESS) << index;
    jobs.push_back({module, options, result->status, output_of(result)});
  }
  return jobs;
}

unsigned count_differences_on_eight_threads(const std::vector<Job>& jobs, unsigned compilations) {
  std::atomic<unsigned> next = 0;
  std::atomic<unsigned> different = 0;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (unsigned index = next++; index < compilations; index = next++) {
        const Job& job = jobs[index % jobs.size()];
        const Result result = compile(job.module, job.options);
        different += result->status != job.status || output_of(result) != job.output;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return different;
}

TEST(Api, EightThreadsCompileTenThousandModulesInSteadyMemory) {
  const std::vector<Job> jobs = mixed_jobs();
  EXPECT_EQ(count_differences_on_eight_threads(jobs, 1000), 0U);
  const size_t allocated = mallinfo2().uordblks;
  EXPECT_EQ(count_differences_on_eight_threads(jobs, 9000), 0U);
  EXPECT_LT(mallinfo2().uordblks, allocated + 64 * 1024);
}

}  // namespace
