// Kernels need the default floating-point mode: round to nearest, subnormals honoured, no traps. Callers and pool
// workers may each be in another.
#pragma once

#include <cfloat>
#include <cstdint>

// Range reduction and rounding by addition rely on each float operation rounding to a float; with the x87 unit's extra
// digits, cos(0) would be 0. Method 16 differs from 0 for _Float16 alone.
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "Lanewise needs floats without excess precision: on 32-bit x86, compile with -msse2 -mfpmath=sse"
#endif

#if !defined(__x86_64__) && !defined(__i386__) && !defined(__aarch64__) && !(defined(__arm__) && defined(__ARM_FP))
#include <cfenv>
#endif

namespace lanewise {
namespace float_mode {

#if defined(__x86_64__) || defined(__i386__)
using Mode = uint32_t;
inline Mode get() {
  Mode mxcsr;
  asm volatile("stmxcsr %0" : "=m"(mxcsr));
  return mxcsr;
}
inline void set(Mode mxcsr) { asm volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory"); }
inline Mode to_default(Mode mxcsr) { return (mxcsr & 0x3F) | 0x1F80; }  // The low bits are sticky flags.
#elif defined(__aarch64__)
using Mode = uint64_t;
inline Mode get() {
  Mode fpcr;
  asm volatile("mrs %0, fpcr" : "=r"(fpcr));
  return fpcr;
}
inline void set(Mode fpcr) { asm volatile("msr fpcr, %0" : : "r"(fpcr) : "memory"); }
inline Mode to_default(Mode) { return 0; }
#elif defined(__arm__) && defined(__ARM_FP)
using Mode = uint32_t;
inline Mode get() {
  Mode fpscr;
  asm volatile("vmrs %0, fpscr" : "=r"(fpscr));
  return fpscr;
}
inline void set(Mode fpscr) { asm volatile("vmsr fpscr, %0" : : "r"(fpscr) : "memory"); }
inline Mode to_default(Mode fpscr) { return fpscr & 0xF800009F; }  // Condition and sticky flags.
#elif defined(__wasm__)
// There is only the one mode.
using Mode = int;
inline Mode get() { return 0; }
inline void set(Mode) {}
inline Mode to_default(Mode mode) { return mode; }
#else
// Standard C knows only the rounding direction.
using Mode = int;
inline Mode get() { return std::fegetround(); }
inline void set(Mode direction) { std::fesetround(direction); }
inline Mode to_default(Mode) { return FE_TONEAREST; }
#endif

// Compilers move arithmetic across a change of mode, but not out of a call.
template <class Work>
[[gnu::noinline]] void call(const Work& work) {
  work();
}

}  // namespace float_mode

// Calls work() in the default mode. The mode is written only if it differs, as that drains the pipeline.
template <class Work>
void in_default_float_mode(const Work& work) {
  const float_mode::Mode callers = float_mode::get();
  const float_mode::Mode wanted = float_mode::to_default(callers);
  if (wanted != callers) float_mode::set(wanted);
  float_mode::call(work);
  if (wanted != callers) float_mode::set(callers);
}

}  // namespace lanewise
