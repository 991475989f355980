#include "test/support/float_mode.h"

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace lanewise::test {
namespace {

// Standard C++ has no flush-to-zero mode, so this goes to the control register.
#if defined(__SSE__)
constexpr uint64_t kFlushBits = 0x8040;  // MXCSR.FTZ and DAZ.
uint64_t read_control() { return _mm_getcsr() & ~0x3FU; }
void write_control(uint64_t control) { _mm_setcsr(static_cast<unsigned>(control)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = (1U << 24) | (1U << 19);  // FPCR.FZ and FZ16.
uint64_t read_control() {
  uint64_t control = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
void write_control(uint64_t control) { __asm__ volatile("msr fpcr, %0" : : "r"(control)); }
#elif defined(__arm__) && defined(__ARM_FP)
constexpr uint64_t kFlushBits = 1U << 24;  // FPSCR.FZ.
uint64_t read_control() {
  uint32_t control = 0;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(control));
  return control & 0x07FFFF00;
}
void write_control(uint64_t control) { __asm__ volatile("vmsr fpscr, %0" : : "r"(static_cast<uint32_t>(control))); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t read_control() { return 0; }
void write_control(uint64_t /*control*/) {}
#endif

}  // namespace

ScopedFloatMode::ScopedFloatMode(FloatMode mode) : previous_control_(read_control()), rounding_(mode.rounding) {
  std::fegetenv(&previous_);
  std::fesetround(mode.rounding);
  if (mode.flush_subnormals) write_control(read_control() | kFlushBits);
  control_ = read_control();  // NOLINT(cppcoreguidelines-prefer-member-initializer): read after the change.
}

ScopedFloatMode::~ScopedFloatMode() {
  std::fesetenv(&previous_);
  write_control(previous_control_);  // MinGW's fesetenv leaves it out.
}

bool ScopedFloatMode::intact() const { return std::fegetround() == rounding_ && read_control() == control_; }

}  // namespace lanewise::test
