// The scalar side of a matrix product's inner loop: four consecutive floats, each of which multiplies whole vectors.
#pragma once

#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

// AArch64 multiplies by one lane of a register, so there a single load serves all four. Every other ISA broadcasts
// straight from memory.
#ifdef __aarch64__
inline constexpr bool kMultipliesByLane = kIsVector;
#else
inline constexpr bool kMultipliesByLane = false;
#endif

// fma(a, b, sum), for a loop that needs nearly all registers. On x86 compilers then spill, as they move loads ahead and
// let the result replace a factor. Assembly leaves them neither choice.
template <size_t N>
LW_INLINE F32<N> accumulate(F32<N> a, F32<N> b, F32<N> sum) {
#ifdef __x86_64__
  if constexpr (kIsVector) {
    return each<F32<N>>(
        [](auto x, auto y, auto total) LW_INLINE_LAMBDA {
          asm volatile("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(total) : "v"(x), "v"(y));
          return total;
        },
        a, b, sum);
  }
#endif
  return fma(a, b, sum);
}

// x itself, but computed for all its registers before the code that follows. Short of registers, x86 compilers would
// otherwise finish one long chain of operations before they start the next, and the CPU would wait on each.
template <size_t N>
LW_INLINE F32<N> in_step(F32<N> x) {
#ifdef __x86_64__
  if constexpr (kIsVector && N > 1) {
    return each<F32<N>>(
        [](auto reg) LW_INLINE_LAMBDA {
          asm volatile("" : "+v"(reg));
          return reg;
        },
        x);
  }
#endif
  return x;
}

class Multipliers {
 public:
  static constexpr size_t kCount = 4;

  Multipliers() = default;
  LW_INLINE explicit Multipliers(const float* four) : source_(find_source(four)) {}

  // fma(x, multiplier kIndex, sum).
  template <size_t kIndex, size_t N>
  LW_INLINE F32<N> add_product(F32<N> x, F32<N> sum) const {
    return multiply_add<kIndex>(x, source_, sum);
  }

 private:
  using Source = std::conditional_t<kMultipliesByLane, F32<1>, const float*>;

  template <class S = Source>
  LW_INLINE static S find_source(const float* four) {
    if constexpr (std::is_pointer_v<S>) {
      return four;
    } else {
      return load(four, Step<1>{});
    }
  }

  template <size_t kIndex, size_t N>
  LW_INLINE static F32<N> multiply_add(F32<N> x, const float* four, F32<N> sum) {
    return accumulate(x, F32<N>(four[kIndex]), sum);
  }

  template <size_t kIndex, size_t N>
  LW_INLINE static F32<N> multiply_add(F32<N> x, F32<1> four, F32<N> sum) {
    return each<F32<N>>(
        [=](auto a, auto c) LW_INLINE_LAMBDA { return native::fma_by_lane<kIndex>(a, four.regs[0], c); }, x, sum);
  }

  Source source_;
};

}  // namespace lanewise::LW_ISA
