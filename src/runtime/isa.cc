#include "src/runtime/isa.h"

#include <cpuinfo.h>

#include <atomic>
#include <cstring>
#include <iterator>

#ifdef LW_HAVE_AVX2
#include <cpuid.h>
#endif

#include "src/base/version.h"
#include "src/runtime/errors.h"

namespace lanewise {
namespace {

// In the order of Isa, which within an architecture is from worst to best.
constexpr const char* kNames[] = {"scalar", "avx2", "avx512", "avx512vbmi", "neon", "neonfp16"};
constexpr int kIsaCount = std::size(kNames);

constexpr unsigned bit(Isa isa) { return 1u << static_cast<int>(isa); }

constexpr unsigned kBuilt = bit(Isa::kScalar)
#ifdef LW_HAVE_AVX2
                            | bit(Isa::kAvx2)
#endif
#ifdef LW_HAVE_AVX512
                            | bit(Isa::kAvx512)
#endif
#ifdef LW_HAVE_AVX512VBMI
                            | bit(Isa::kAvx512Vbmi)
#endif
#ifdef LW_HAVE_NEON
                            | bit(Isa::kNeon)
#endif
#ifdef LW_HAVE_NEONFP16
                            | bit(Isa::kNeonFp16)
#endif
    ;

#ifdef LW_HAVE_AVX2

// Each of these builds on the one before it.
unsigned x86_isas(bool avx2, bool avx512, bool vbmi) {
  if (!avx2) return 0;
  return bit(Isa::kAvx2) | (avx512 ? bit(Isa::kAvx512) : 0) | (avx512 && vbmi ? bit(Isa::kAvx512Vbmi) : 0);
}

// cpuinfo fails in sandboxes that hide /proc and /sys, though the CPU itself can still be asked.
unsigned isas_from_cpuid() {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has(ecx, bit_OSXSAVE | bit_FMA | bit_F16C)) return 0;
  unsigned saved_registers;
  asm volatile("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return 0;
  return x86_isas(has(saved_registers, 0x06) && has(ebx, bit_AVX2),
                  has(saved_registers, 0xE6) && has(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL),
                  has(ecx, bit_AVX512VBMI));
}

unsigned vector_isas() {
  if (!cpuinfo_initialize()) return isas_from_cpuid();
  return x86_isas(cpuinfo_has_x86_avx2() && cpuinfo_has_x86_fma3() && cpuinfo_has_x86_f16c(),
                  cpuinfo_has_x86_avx512f() && cpuinfo_has_x86_avx512bw() && cpuinfo_has_x86_avx512dq() &&
                      cpuinfo_has_x86_avx512vl(),
                  cpuinfo_has_x86_avx512vbmi());
}

#else

// NEON is part of AArch64, so it needs no cpuinfo.
unsigned vector_isas() {
  const bool has_fp16 =
      (kBuilt & bit(Isa::kNeonFp16)) != 0 && cpuinfo_initialize() && cpuinfo_has_arm_neon_fp16_arith();
  return bit(Isa::kNeon) | (has_fp16 ? bit(Isa::kNeonFp16) : 0);
}

#endif

// Threads that race to fill this in store the same value.
unsigned available_isas() {
  static std::atomic<unsigned> known{0};
  unsigned isas = known.load(std::memory_order_relaxed);
  if (isas == 0) {
    isas = (bit(Isa::kScalar) | vector_isas()) & kBuilt;
    known.store(isas, std::memory_order_relaxed);
  }
  return isas;
}

constexpr int kBest = -1;
std::atomic<int> selected{kBest};

lw_status select_isa(const char* name) {
  int choice = kBest;
  if (name != nullptr) {
    for (choice = 0; choice < kIsaCount && std::strcmp(name, kNames[choice]) != 0;) ++choice;
    if (choice == kIsaCount) {
      Text names;
      for (int i = 0; i < kIsaCount; ++i) names.add(i == 0 ? "%s" : ", %s", kNames[i]);
      return refuse("name is \"%.64s\": must be one of %s", name, names.c_str());
    }
    if ((available_isas() >> choice & 1) == 0) {
      return fail(lw_status_unsupported_hardware, "name is \"%s\": this %s does not support it", name,
                  (kBuilt >> choice & 1) != 0 ? "CPU" : "build");
    }
  }
  selected.store(choice, std::memory_order_relaxed);
  return kOk;
}

}  // namespace

Isa current_isa() {
  const int choice = selected.load(std::memory_order_relaxed);
  return static_cast<Isa>(choice != kBest ? choice : 31 - __builtin_clz(available_isas()));
}

}  // namespace lanewise

using namespace lanewise;

const char* lw_version(void) { return LW_VERSION; }

const char* lw_isa_name(void) { return kNames[static_cast<int>(current_isa())]; }

const char* lw_available_isa(size_t index) {
  for (int i = 0; i < kIsaCount; ++i) {
    if ((available_isas() >> i & 1) != 0 && index-- == 0) return kNames[i];
  }
  return nullptr;
}

lw_status lw_select_isa(const char* name) { return as_result_of(__func__, select_isa(name)); }
