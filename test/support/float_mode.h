// The floating-point modes in which a host may call the library.
#pragma once

#include <cfenv>
#include <cstdint>

namespace lanewise::test {

struct FloatMode {
  const char* name;
  int rounding;
  bool flush_subnormals;
};

#ifdef __wasm__  // It has no other mode.
inline constexpr FloatMode kUnusualFloatModes[] = {{"to nearest", FE_TONEAREST, false}};
#else
inline constexpr FloatMode kUnusualFloatModes[] = {{"upward", FE_UPWARD, false},
                                                   {"downward", FE_DOWNWARD, false},
                                                   {"toward zero", FE_TOWARDZERO, false},
                                                   {"flush to zero", FE_TONEAREST, true},
                                                   {"upward, flush to zero", FE_UPWARD, true}};
#endif

// Puts this thread in a mode. The codec and the references assume the default one: use them outside the scope.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode);
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode();

  // Whether the thread is still in that mode. Sticky exception flags are no part of it.
  bool intact() const;

 private:
  std::fenv_t previous_{};
  uint64_t previous_control_;
  int rounding_;
  uint64_t control_;
};

}  // namespace lanewise::test
