// What each binary kind computes, for the tests and the benchmark.
#pragma once

#include <lanewise.h>

#include <complex>
#include <cstdint>
#include <optional>

namespace lanewise::test {

// A formula is null for operands that the kind refuses. A kind has either `arithmetic` or `predicate`.
struct BinaryDefinition {
  template <typename T>
  using Formula = T (*)(T a, T b, T alpha);
  template <typename T>
  using Condition = bool (*)(T a, T b);

  struct Arithmetic {
    Formula<float> on_f32 = nullptr;
    Formula<double> on_f64 = nullptr;
    Formula<uint64_t> on_integers = nullptr;  // Unsigned, so that it wraps.
    Formula<std::complex<double>> on_complex = nullptr;
  };
  struct Predicate {
    Condition<double> on_reals = nullptr;
    Condition<int64_t> on_integers = nullptr;
    Condition<std::complex<double>> on_complex = nullptr;
  };

  lw_binary_kind kind;
  Arithmetic arithmetic = {};
  Predicate predicate = {};
  bool takes_alpha = false;
  // A gated kind applies this to `a` before its arithmetic.
  std::optional<lw_unary_kind> activation = std::nullopt;
};

// Throws for a kind that has no reference yet.
const BinaryDefinition& binary_definition(lw_binary_kind kind);

inline bool gives_bool(lw_binary_kind kind) { return binary_definition(kind).predicate.on_reals != nullptr; }
inline bool takes_alpha(lw_binary_kind kind) { return binary_definition(kind).takes_alpha; }
inline bool is_gated(lw_binary_kind kind) { return binary_definition(kind).activation.has_value(); }

// The whole kind in double, with an alpha of 1.
double binary_reference(lw_binary_kind kind, double a, double b);

}  // namespace lanewise::test
