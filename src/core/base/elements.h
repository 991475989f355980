// The C++ types of stored elements that the language lacks.
#pragma once

#include <cstdint>

namespace lanewise {

struct Half {
  uint16_t bits;
};

struct BFloat {
  uint16_t bits;
};

struct Boolean {
  uint8_t byte;
};

// An integer or a Boolean that a kernel casts to and from F32.
template <class Integer>
struct AsFloat {
  Integer value;
};

struct Quantization {
  float scale;
  int32_t zero_point;
};

// Stands for (code - zero_point) * scale.
template <class Code>
struct Quantized {
  Code code;
};

// E4M3 has no infinity: all ones is NaN, and the rest of the top exponent is finite.
template <int kMantissaBits>
struct Float8 {
  uint8_t bits;
};
using E4M3 = Float8<3>;
using E5M2 = Float8<2>;

template <class Real>
struct Complex {
  Real re, im;
};

}  // namespace lanewise
