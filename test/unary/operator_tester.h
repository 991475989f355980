// Tests one unary operator on one shape. To test a new operator, derive from it:
//
//   class CubeTester : public UnaryOperatorTester {
//    public:
//     CubeTester() : UnaryOperatorTester(UnaryFunction(lw_unary_cube)) {}
//     double reference(double x) const override { return x * x * x; }
//     Tolerance tolerance(lw_datatype /*type*/) const override { return {/*ulps=*/1}; }
//   };
//   CubeTester().batch_size(3).channels(17).input_stride(129).TestF32();
//
// Each test runs on the current ISA, against a guard page, and checks that the gaps between rows stay untouched.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <optional>

#include "test/reference/unary.h"

namespace lanewise::test {

class UnaryOperatorTester {
 public:
  // Strides default to channels. Zero points, qmin and qmax are codes of the type tested; zero points default to about
  // its middle, and qmin and qmax to its ends.
  struct Settings {
    size_t batch_size = 1, channels = 1, iterations = 1;
    std::optional<size_t> input_stride, output_stride;
    float input_scale = 0.047F, output_scale = 0.029F;
    std::optional<int> input_zero_point, output_zero_point, qmin, qmax;
  };

  explicit UnaryOperatorTester(const UnaryFunction& function) : function_(function) {}
  virtual ~UnaryOperatorTester() = default;

  UnaryOperatorTester& batch_size(size_t value) { return set(settings_.batch_size, value); }
  UnaryOperatorTester& channels(size_t value) { return set(settings_.channels, value); }
  UnaryOperatorTester& input_stride(size_t value) { return set(settings_.input_stride, value); }
  UnaryOperatorTester& output_stride(size_t value) { return set(settings_.output_stride, value); }
  UnaryOperatorTester& input_scale(float value) { return set(settings_.input_scale, value); }
  UnaryOperatorTester& output_scale(float value) { return set(settings_.output_scale, value); }
  UnaryOperatorTester& input_zero_point(int value) { return set(settings_.input_zero_point, value); }
  UnaryOperatorTester& output_zero_point(int value) { return set(settings_.output_zero_point, value); }
  UnaryOperatorTester& qmin(int value) { return set(settings_.qmin, value); }
  UnaryOperatorTester& qmax(int value) { return set(settings_.qmax, value); }
  // Each iteration has new inputs, and the other guard page.
  UnaryOperatorTester& iterations(size_t value) { return set(settings_.iterations, value); }

  const Settings& settings() const { return settings_; }

  void TestF32() const { test(lw_f32, Entry::kOperator); }
  void TestRunF32() const { test(lw_f32, Entry::kOneShot); }
  void TestF16() const { test(lw_f16, Entry::kOperator); }
  void TestBF16() const { test(lw_bf16, Entry::kOperator); }
  void TestQS8() const { test(lw_qs8, Entry::kOperator); }
  void TestQU8() const { test(lw_qu8, Entry::kOperator); }

  // The true real result.
  virtual double reference(double x) const = 0;
  // For F32, F16 and BF16. A quantized result must be the code of a value that F32's tolerance allows.
  virtual Tolerance tolerance(lw_datatype type) const = 0;
  // Float inputs are drawn from here, and quantized ones from all codes.
  virtual lw_range input_range() const { return {-8, 8}; }

 private:
  enum class Entry { kOperator, kOneShot };

  template <typename Field, typename Value>
  UnaryOperatorTester& set(Field& field, Value value) {
    field = value;
    return *this;
  }

  void test(lw_datatype type, Entry entry) const;

  UnaryFunction function_;
  Settings settings_;
};

// Holds one of the library's kinds to its entry in test/reference/unary.cc.
class KindTester : public UnaryOperatorTester {
 public:
  explicit KindTester(lw_unary_kind kind) : UnaryOperatorTester(UnaryFunction(kind)), kind_(kind) {}

  double reference(double x) const override { return reference_(x); }
  Tolerance tolerance(lw_datatype type) const override { return kind_.tolerance(type); }

 private:
  UnaryFunction kind_;
  RealFunction reference_ = kind_.reference();
};

}  // namespace lanewise::test
