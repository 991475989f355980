// The CPU and the operating system are asked directly, and never through cpuinfo's cpuinfo_has_* functions. Those are
// inline reads of one global struct whose layout changes between versions, and the linker binds that struct to
// whichever copy of cpuinfo comes first in the process. Beside XNNPACK or PyTorch they would read some other flag, and
// so lose an ISA or claim one that is missing. cpuinfo is left with what only it knows: the chip's cores and caches.
#include "src/core/runtime/cpu.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#endif

#if defined(__x86_64__)
#include <cpuid.h>
#elif (defined(__aarch64__) || defined(__arm__)) && defined(__linux__)
#include <sys/auxv.h>
#ifdef __ANDROID__
#include <sys/system_properties.h>
#endif
#elif defined(LW_HAVE_WASMRELAXED)
#include <wasm_simd128.h>
#endif

#if defined(__aarch64__) && defined(LW_WITH_CPUINFO)
#include <cpuinfo.h>
#endif

namespace lanewise {
namespace {

[[maybe_unused]] constexpr bool has_all(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

#if defined(__APPLE__)
[[maybe_unused]] bool sysctl_is_set(const char* name) {
  int value = 0;
  size_t size = sizeof(value);
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
}
#endif

#if defined(__x86_64__)

struct CpuidLeaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;  // They stay zero if the CPU lacks the leaf.
  explicit CpuidLeaf(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
};

// Wide registers may be used only if the operating system saves them when it switches threads, which XCR0 tells.
uint32_t saved_registers() {
  if (!has_all(CpuidLeaf(1).ecx, bit_OSXSAVE)) return 0;
  uint32_t low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_avx2() {
  constexpr uint32_t kXmmAndYmm = 0x06;
  return has_all(saved_registers(), kXmmAndYmm) && has_all(CpuidLeaf(1).ecx, bit_AVX | bit_FMA | bit_F16C) &&
         has_all(CpuidLeaf(7).ebx, bit_AVX2);
}

bool saves_avx512_registers() {
#if defined(__APPLE__)
  return sysctl_is_set("hw.optional.avx512f");  // macOS sets a thread's bits in XCR0 only at their first use.
#else
  constexpr uint32_t kMasksAndZmm = 0xE0;
  return has_all(saved_registers(), kMasksAndZmm);
#endif
}

bool has_avx512() {
  return has_avx2() && saves_avx512_registers() &&
         has_all(CpuidLeaf(7).ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
}

#elif defined(__aarch64__)

#ifdef LW_WITH_CPUINFO

// Any copy of cpuinfo answers the questions below alike: they are real calls, and read only the first field of a
// struct. In sandboxes that hide /proc and /sys it cannot initialise, and its getters would then abort.
uint32_t kinds_of_core() { return cpuinfo_initialize() ? cpuinfo_get_uarchs_count() : 0; }

uint32_t kinds_of_core_among(std::initializer_list<cpuinfo_uarch> kinds) {
  uint32_t found = 0;
  for (uint32_t i = kinds_of_core(); i-- > 0;)
    found += std::count(kinds.begin(), kinds.end(), cpuinfo_get_uarch(i)->uarch);
  return found;
}

bool has_exynos_m3_cores() { return kinds_of_core_among({cpuinfo_uarch_exynos_m3}) != 0; }

// These cores have F16 arithmetic, and shipped with kernels that were too old to report it.
bool has_only_early_f16_cores() {
  const uint32_t early =
      kinds_of_core_among({cpuinfo_uarch_cortex_a55r0, cpuinfo_uarch_cortex_a55, cpuinfo_uarch_cortex_a75,
                           cpuinfo_uarch_cortex_a76, cpuinfo_uarch_cortex_a77, cpuinfo_uarch_exynos_m4});
  return early != 0 && early == kinds_of_core();
}

#else

[[maybe_unused]] bool has_exynos_m3_cores() { return false; }
[[maybe_unused]] bool has_only_early_f16_cores() { return false; }

#endif

// The Exynos 9810 reports the F16 arithmetic of its little cores, which its big Exynos M3 cores lack.
[[maybe_unused]] bool is_exynos_9810() {
#ifdef __ANDROID__
  char chip[PROP_VALUE_MAX] = "";
  __system_property_get("ro.arch", chip);
  if (std::strstr(chip, "exynos9810") != nullptr) return true;
#endif
  return has_exynos_m3_cores();
}

bool has_f16_arithmetic() {
#if defined(__APPLE__)
  return sysctl_is_set("hw.optional.arm.FEAT_FP16") || sysctl_is_set("hw.optional.neon_fp16");  // Its older name.
#elif defined(__linux__)
  return (has_all(getauxval(AT_HWCAP), HWCAP_FPHP | HWCAP_ASIMDHP) || has_only_early_f16_cores()) && !is_exynos_9810();
#else
  return false;  // There is no known way to ask, and plain NEON is only slower.
#endif
}

#elif defined(__arm__) && defined(__linux__)

// The kernel's bits, for which each C library has names of its own.
constexpr uint32_t kHasNeon = 1 << 12, kHasVfpv4 = 1 << 16;

#elif defined(LW_HAVE_WASMRELAXED)

// An engine may round a relaxed multiply-add once or twice, but always in the same way. (1 + e)(1 - e) is 1 - e^2,
// which rounds to 1, so only a fused one leaves anything when 1 is taken away. The volatile keeps the compilers out.
template <class T>
bool fuses() {
  const volatile T e = sizeof(T) == sizeof(float) ? 0x1p-20 : 0x1p-40;
  if constexpr (sizeof(T) == sizeof(float)) {
    const v128_t a = wasm_f32x4_splat(1 + e), b = wasm_f32x4_splat(1 - e);
    return wasm_f32x4_extract_lane(wasm_f32x4_relaxed_madd(a, b, wasm_f32x4_splat(-1)), 0) != 0;
  } else {
    const v128_t a = wasm_f64x2_splat(1 + e), b = wasm_f64x2_splat(1 - e);
    return wasm_f64x2_extract_lane(wasm_f64x2_relaxed_madd(a, b, wasm_f64x2_splat(-1)), 0) != 0;
  }
}

#endif

}  // namespace

bool cpu_supports(Isa isa) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::kAvx2:
      return has_avx2();
    case Isa::kAvx512:
      return has_avx512();
    case Isa::kAvx512Vbmi:
      return has_avx512() && has_all(CpuidLeaf(7).ecx, bit_AVX512VBMI);
#elif defined(__aarch64__)
    case Isa::kNeon:
      return true;  // It is part of the architecture.
    case Isa::kNeonFp16:
      return has_f16_arithmetic();
#elif defined(__arm__) && defined(__linux__)
    case Isa::kVfpv4:
      return has_all(getauxval(AT_HWCAP), kHasVfpv4);
    case Isa::kNeonV7:
      return has_all(getauxval(AT_HWCAP), kHasVfpv4 | kHasNeon);
#elif defined(LW_HAVE_WASMRELAXED)
    case Isa::kWasmRelaxed:
      return fuses<float>() && fuses<double>();
#endif
    case Isa::kWasmSimd:  // An engine without it would have rejected the module.
    case Isa::kScalar:
      return true;
    default:
      return false;
  }
}

Chip examine_chip() {
  Chip chip;
#if defined(__aarch64__) && defined(LW_WITH_CPUINFO)
  chip.kinds_of_core = kinds_of_core();
  if (chip.kinds_of_core == 0) return chip;
  const auto take_largest = [&chip](uint32_t count, auto cache_at) {
    for (uint32_t i = 0; i < count; ++i)
      chip.largest_cache_bytes = std::max<size_t>(chip.largest_cache_bytes, cache_at(i)->size);
  };
  take_largest(cpuinfo_get_l2_caches_count(), cpuinfo_get_l2_cache);
  take_largest(cpuinfo_get_l3_caches_count(), cpuinfo_get_l3_cache);
#endif
  return chip;
}

}  // namespace lanewise
