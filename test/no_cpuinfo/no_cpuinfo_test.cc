// In some sandboxes cpuinfo_initialize fails. Its feature getters then return false, and its other getters abort.
// This program's own cpuinfo_initialize takes the real one's place, and leaves cpuinfo in just that state.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <string>
#include <vector>

#include "test/support/isa.h"
#include "test/support/jobs.h"
#include "test/support/threads.h"
#include "test/support/unary_operation.h"

namespace {
bool initialize_was_called = false;
}  // namespace

extern "C" bool cpuinfo_initialize() {
  initialize_was_called = true;
  return false;
}

namespace lanewise::test {
namespace {

// What the compiler's own detection says that this build can run. The F16 extension of NEON is a bonus.
std::vector<std::string> isas_to_expect() {
  std::vector<std::string> isas = {"scalar"};
#ifdef LW_HAVE_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.emplace_back("avx2");
#endif
#ifdef LW_HAVE_AVX512
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) isas.emplace_back("avx512");
#endif
#ifdef LW_HAVE_NEON
  isas.emplace_back("neon");
#endif
  return isas;
}

class WithoutCpuinfo : public testing::Test {
 protected:
  void SetUp() override {
    lw_isa_name();
    if (!initialize_was_called) GTEST_SKIP() << "the library never asked, or has a private copy of cpuinfo";
  }
};

TEST_F(WithoutCpuinfo, TheLibraryStaysVectorised) {
  std::vector<std::string> available = available_isas();
  EXPECT_EQ(lw_isa_name(), available.back());
  const std::vector<std::string> expected = isas_to_expect();
  available.resize(expected.size());
  EXPECT_EQ(available, expected);
}

TEST_F(WithoutCpuinfo, EveryFamilyGivesTheScalarResults) {
  const Tensors tensors(5, 301);
  for (const Job& job : jobs()) {
    const Bytes results = job.expected_results(tensors);
    const ScopedIsa scalar("scalar");
    EXPECT_TRUE(results == job.expected_results(tensors)) << job.name;
  }
}

// Large enough for the library to want the size of the cache.
TEST_F(WithoutCpuinfo, ALargeJobRunsOnAPool) {
  constexpr size_t kCount = size_t{1} << 22;
  const ThreadPool pool = make_pool(2);
  const GuardedBuffer codes(kCount);
  const GuardedBuffer values(kCount * sizeof(float));
  const UnaryOperation dequantize(UnaryFunction(lw_unary_convert), {lw_qu8, 0.5F, 0}, kF32);
  ASSERT_TRUE(succeeds(dequantize.one_shot(pool.get())({1, kCount, kCount, kCount}, codes.data(), values.data())));
  for (size_t i = 0; i < kCount; i += 4099) ASSERT_EQ(values.as<float>()[i], 0.5F * GuardedBuffer::kFill) << i;
}

}  // namespace
}  // namespace lanewise::test
