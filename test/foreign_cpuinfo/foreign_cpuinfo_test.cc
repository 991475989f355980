// A host may hold another version of cpuinfo, and the linker then binds Lanewise to that one. This program is such a
// host: it defines cpuinfo's symbols itself, with a layout of its own, and they come before those of any real copy.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef __linux__
#include <sys/auxv.h>
#endif

#include "src/core/runtime/thresholds.h"
#include "test/support/isa.h"

namespace {

// Values of cpuinfo_uarch, which are the same in every version.
enum : uint32_t {
  kCortexA53 = 0x00300353,
  kCortexA55 = 0x00300355,
  kCortexA73 = 0x00300373,
  kCortexA76 = 0x00300376,
  kExynosM3 = 0x00600102,
};

// Stands for cpuinfo_uarch_info and cpuinfo_cache. It is longer than either, as a later version's might be.
struct Record {
  uint32_t first_field;
  uint32_t other_fields[15] = {};
};

struct ForeignCpuinfo {
  bool initializes = true;
  // What is found at any offset where another version has a flag. Whatever the layout, it is one or the other.
  bool every_flag = false;
  std::vector<Record> cores = {{kCortexA53}, {kCortexA73}};
  bool has_old_kernel = false;  // One that reports no F16 arithmetic.
  std::vector<Record> l2_caches = {}, l3_caches = {};
} foreign;

uint32_t count_of(const std::vector<Record>& records) {
  if (!foreign.initializes) std::abort();  // As the real one does.
  return static_cast<uint32_t>(records.size());
}

}  // namespace

extern "C" {

bool cpuinfo_isa[512];

bool cpuinfo_initialize() {
  std::fill(std::begin(cpuinfo_isa), std::end(cpuinfo_isa), foreign.every_flag);
  return foreign.initializes;
}

uint32_t cpuinfo_get_uarchs_count() { return count_of(foreign.cores); }
uint32_t cpuinfo_get_l2_caches_count() { return count_of(foreign.l2_caches); }
uint32_t cpuinfo_get_l3_caches_count() { return count_of(foreign.l3_caches); }

const void* cpuinfo_get_uarch(uint32_t index) { return &foreign.cores.at(index); }
const void* cpuinfo_get_l2_cache(uint32_t index) { return &foreign.l2_caches.at(index); }
const void* cpuinfo_get_l3_cache(uint32_t index) { return &foreign.l3_caches.at(index); }

#if defined(__aarch64__) && defined(__GLIBC__)
unsigned long __getauxval(unsigned long type);  // NOLINT(bugprone-reserved-identifier): glibc's other name for it.

unsigned long getauxval(unsigned long type) noexcept {
  const unsigned long hidden = type == AT_HWCAP && foreign.has_old_kernel ? HWCAP_FPHP | HWCAP_ASIMDHP : 0;
  return __getauxval(type) & ~hidden;
}
#endif

}  // extern "C"

namespace lanewise::test {
namespace {

// What this build can run here, by the compiler's own detection or the kernel's word.
std::string isas_to_expect() {
  std::string isas = "scalar";
#ifdef LW_HAVE_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas += " avx2";
#endif
#ifdef LW_HAVE_AVX512
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) isas += " avx512";
#endif
#ifdef LW_HAVE_AVX512VBMI
  if (__builtin_cpu_supports("avx512vbmi")) isas += " avx512vbmi";
#endif
#ifdef LW_HAVE_NEON
  isas += " neon";
#endif
#if defined(LW_HAVE_NEONFP16) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0) isas += " neonfp16";
#elif defined(LW_HAVE_NEONFP16) && defined(__APPLE__)
  isas += " neonfp16";
#endif
#ifdef LW_HAVE_VFPV4
  if ((getauxval(AT_HWCAP) & HWCAP_ARM_VFPv4) != 0) isas += " vfpv4";
#endif
  return isas;
}

[[noreturn]] void print_isas_and_exit() {
  for (const std::string& isa : available_isas()) std::fprintf(stderr, "%s ", isa.c_str());
  std::fprintf(stderr, "and chose %s", lw_isa_name());
  std::_Exit(0);
}

// The library examines the CPU once in a process, so each case asks in a child.
void expect_isas(const ForeignCpuinfo& copy, const std::string& isas) {
  foreign = copy;
  const std::string best = isas.substr(isas.rfind(' ') + 1);
  EXPECT_EXIT(print_isas_and_exit(), testing::ExitedWithCode(0), "^" + isas + " and chose " + best + "$");
}

TEST(ForeignCpuinfo, CannotTakeAnIsaAway) { expect_isas({true, false}, isas_to_expect()); }

TEST(ForeignCpuinfo, CannotAddAnIsaThatTheCpuLacks) { expect_isas({true, true}, isas_to_expect()); }

// As in sandboxes that hide /proc and /sys.
TEST(ForeignCpuinfo, MayFailToInitialize) { expect_isas({false, false}, isas_to_expect()); }

#if defined(LW_HAVE_NEONFP16) && defined(LW_WITH_CPUINFO) && defined(__linux__)
TEST(ForeignCpuinfo, StillVetoesF16OnTheExynos9810) {
  for (const bool every_flag : {false, true}) {
    expect_isas({true, every_flag, {{kCortexA55}, {kExynosM3}}}, "scalar neon");
  }
}

#ifdef __GLIBC__
TEST(ForeignCpuinfo, KnowsF16ThatAnOldKernelDoesNotReport) {
  expect_isas({true, false, {{kCortexA55}, {kCortexA76}}, /*has_old_kernel=*/true}, "scalar neon neonfp16");
  expect_isas({true, true, {{kCortexA53}, {kCortexA76}}, /*has_old_kernel=*/true}, "scalar neon");
  expect_isas({true, true, {}, /*has_old_kernel=*/true}, "scalar neon");
}
#endif

#ifndef LANEWISE_SHARED_LIBRARY
void expect_thresholds(const ForeignCpuinfo& copy, size_t task_cost, size_t prefetched_bytes) {
  foreign = copy;
  const auto print_and_exit = [] {
    lw_isa_name();
    std::fprintf(stderr, "%zu %zu", size_t{thresholds.task_cost}, size_t{thresholds.prefetched_bytes});
    std::_Exit(0);
  };
  EXPECT_EXIT(print_and_exit(), testing::ExitedWithCode(0),
              "^" + std::to_string(task_cost) + " " + std::to_string(prefetched_bytes) + "$");
}

TEST(ForeignCpuinfo, FitsTheThresholdsToTheChip) {
  expect_thresholds({true, false, {{kCortexA53}, {kCortexA73}}, false, {{256 << 10}, {512 << 10}}}, 320 << 10,
                    512 << 10);
  expect_thresholds({true, false, {{kCortexA76}}, false, {{512 << 10}}, {{4 << 20}}}, 640 << 10, 4 << 20);
  expect_thresholds({false}, 320 << 10, 1 << 20);
}
#endif
#endif

}  // namespace
}  // namespace lanewise::test
