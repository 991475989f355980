// Intel's CPUs take 20 times as long, or more, over a vector with a subnormal intermediate. Tests assert no time, and
// AMD's are not slowed, but every x86 CPU records such a value in the sticky flags of MXCSR. So tests read those.
#pragma once

#ifdef __x86_64__

#include <lanewise.h>
#include <xmmintrin.h>

#include <cstdint>

namespace lanewise::test {

inline lw_status run_watching_for_subnormals(lw_operator_t op, bool* met) {
  constexpr uint32_t kFlags = _MM_EXCEPT_DENORM | _MM_EXCEPT_UNDERFLOW;
  _mm_setcsr(_mm_getcsr() & ~kFlags);
  const lw_status status = lw_run_operator(op, nullptr);
  *met = (_mm_getcsr() & kFlags) != 0;
  return status;
}

}  // namespace lanewise::test

#endif
