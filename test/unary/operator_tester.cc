#include "test/unary/operator_tester.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "test/support/random.h"
#include "test/support/unary_operation.h"

namespace lanewise::test {
namespace {

UnaryOperation operation_for(const UnaryFunction& function, lw_datatype type,
                             const UnaryOperatorTester::Settings& settings) {
  if (!is_quantized(type)) return {function, plain(type), plain(type)};
  const auto lowest = static_cast<int>(lowest_value(type));
  UnaryOperation operation(function, {type, settings.input_scale, settings.input_zero_point.value_or(lowest + 121)},
                           {type, settings.output_scale, settings.output_zero_point.value_or(lowest + 133)});
  if (settings.qmin || settings.qmax) {
    operation.range = {static_cast<double>(settings.qmin.value_or(lowest)),
                       static_cast<double>(settings.qmax.value_or(lowest + 255))};
  }
  return operation;
}

Bytes random_inputs(lw_datatype type, size_t count, lw_range range, Random& random) {
  Bytes bytes(bytes_of(type, count));
  // An odd step visits all 256 codes before it repeats one.
  const uint64_t first_code = random.bits();
  for (size_t i = 0; i < count; i++) {
    const uint64_t bits = is_quantized(type) ? first_code + 75 * i : encode(type, random.uniform(range.min, range.max));
    store_bits(type, bytes.data(), i, bits);
  }
  return bytes;
}

// Quantizing is monotonic, so the allowed codes are those from the lowest allowed F32 result's to the highest's.
Fault judge_code(const UnaryOperation& operation, const Tolerance& tolerance, double exact, double code) {
  const auto code_of = [&](double result) {
    const double unlimited = decode(operation.output.datatype, encode(operation.output, result));
    return operation.range ? std::clamp(unlimited, operation.range->min, operation.range->max) : unlimited;
  };
  const double slack = std::max(tolerance.ulps * ulp(lw_f32, exact), tolerance.absolute);
  return code >= code_of(exact - slack) && code <= code_of(exact + slack) ? Fault::kNone : Fault::kBound;
}

}  // namespace

void UnaryOperatorTester::test(lw_datatype type, Entry entry) const {
  const size_t channel_count = settings_.channels;
  const size_t count = settings_.batch_size * channel_count;
  const size_t in_stride = settings_.input_stride.value_or(channel_count);
  const size_t out_stride = settings_.output_stride.value_or(channel_count);
  ASSERT_GT(count * settings_.iterations, 0U) << "these settings test nothing";
  ASSERT_GE(std::min(in_stride, out_stride), channel_count);

  const UnaryOperation operation = operation_for(function_, type, settings_);
  const Operator op = entry == Entry::kOperator ? operation.make() : Operator();
  const Tolerance allowed = tolerance(is_quantized(type) ? lw_f32 : type);
  const RealFunction function = [this](double x) { return reference(x); };
  Random random(count);

  for (size_t iteration = 0; iteration < settings_.iterations; iteration++) {
    const Bytes inputs = random_inputs(type, count, input_range(), random);
    const Placement placement{settings_.batch_size, in_stride - channel_count, out_stride - channel_count,
                              kGuards[iteration % 2]};
    const Bytes outputs = entry == Entry::kOperator
                              ? operation.run(op, inputs, placement)
                              : run_placed(operation.input, operation.output, inputs, placement, operation.one_shot());
    for (size_t i = 0; i < count; i++) {
      const double x = load(operation.input, inputs.data(), i);
      const double stored = load(type, outputs.data(), i);
      const Fault fault = is_quantized(type) ? judge_code(operation, allowed, reference(x), stored)
                                             : judge(function, allowed, type, x, stored).fault;
      if (fault == Fault::kNone) continue;
      ADD_FAILURE() << describe(fault) << " at batch " << i / channel_count << ", channel " << i % channel_count
                    << ", input " << describe(operation.input, load_bits(type, inputs.data(), i)) << ": "
                    << operation.name() << " gave " << describe(operation.output, load_bits(type, outputs.data(), i))
                    << " for a true " << reference(x) << "\n"
                    << describe(operation.input) << " to " << describe(operation.output) << ", " << settings_.batch_size
                    << " x " << channel_count << ", strides " << in_stride << " and " << out_stride;
      return;
    }
  }
}

}  // namespace lanewise::test
