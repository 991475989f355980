#include "test/norm/nd_checker.h"

#include <algorithm>
#include <cmath>

#include "test/norm/reference.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

Shape shape_of_rows(const NormCall& call) {
  const Dims& dims = call.inputs[0].dims();
  const auto split = dims.begin() + from_the_front(call.axis, dims);
  const size_t channels = element_count({split, dims.end()});
  return {element_count({dims.begin(), split}), channels, channels, channels};
}

testing::AssertionResult statistics_within_bounds(const NormCall& call) {
  const Shape shape = shape_of_rows(call);
  const Tensor& means = call.outputs[NormCall::kMean];
  const Tensor& inverses = call.outputs[NormCall::kInverseDeviation];
  Row row(shape.channels);
  for (size_t n = 0; n < std::max(means.size(), inverses.size()); n++) {
    double largest = 0;
    for (size_t i = 0; i < row.size(); i++) {
      row[i] = call.inputs[0].value(n * row.size() + i);
      largest = std::max(largest, std::fabs(row[i]));
    }
    const auto [mean, deviation] = statistics_of(Norm(call.kind, call.epsilon), row);
    const auto is_within = [&](const Tensor& actual, double exact, double allowed) {
      if (actual.size() == 0) return true;
      return row.empty() ? std::isnan(actual.value(n)) : std::fabs(actual.value(n) - exact) <= allowed;
    };
    if (!is_within(means, mean, 1e-6 * largest + 0x1p-149)) {
      return testing::AssertionFailure() << "mean " << n << " is " << describe(means, n) << ", not " << mean;
    }
    const double inverse = 1 / deviation;
    const bool is_bounded = row.empty() || (inverse >= 0x1p-126 && inverse <= highest_value(lw_f32));
    if (is_bounded && !is_within(inverses, inverse, 4e-6 * inverse)) {
      return testing::AssertionFailure() << "inverse deviation " << n << " is " << describe(inverses, n) << ", not "
                                         << inverse;
    }
  }
  return testing::AssertionSuccess();
}

// Moves the values far from zero, or to either end of F32's range.
void shift_and_scale(Random& random, const Tensor& input) {
  const double shift = random.pick({0.0, 9.0, -3000.0});
  const double scale = std::ldexp(1.0, input.type() == lw_f16 ? 0 : random.pick({0, 70, 115, -70, -135}));
  const Tensor before = input.copy_as(input.dims());
  for (size_t i = 0; i < input.size(); i++) input.set(i, (before.value(i) + shift) * scale);
}

}  // namespace

testing::AssertionResult matches_nc(const NormCall& call) {
  NormCall dense = call;
  dense.inputs[0] = call.inputs[0].copy_as(call.inputs[0].dims());
  for (Tensor& output : dense.outputs) output = Tensor(output.format(), output.dims());
  require(dense.run());
  if (auto result = statistics_within_bounds(dense); !result) return result << describe(dense);

  const Tensor& input = dense.inputs[0];
  const Tensor& weight = call.inputs[NormCall::kWeight];
  const Tensor& output = dense.outputs[0] = dense.outputs[0].blank();
  const Shape shape = shape_of_rows(call);
  Operator op;
  require(lw_create_norm_nc(call.kind, input.format(), weight.type(), output.format(), call.epsilon, 0, op.out()));
  require(lw_reshape_norm_nc(op, shape.batch_size, shape.channels, shape.channels, shape.channels));
  require(lw_setup_norm_nc(op, input.data(), weight.data(), call.inputs[NormCall::kBias].data(), output.data()));
  require(run_here(op));
  return writes(call, dense.outputs);
}

NormCall random_norm(Random& random, const Dims& dims, int axis) {
  const auto [input, output] = random_input_and_output(random, dims);
  if (is_float(input.type()) && random.one_in(3)) shift_and_scale(random, input);
  NormCall call(random.pick({lw_norm_layer, lw_norm_rms}), input, axis, output);
  call.epsilon = random.pick({1e-5F, 1e-5F, 1e-12F, 0.0F});
  const lw_datatype weight_type = random.pick(kFloatFormats).datatype;
  for (const size_t i : {NormCall::kWeight, NormCall::kBias}) {
    const size_t size = random.one_in(3) ? 0 : shape_of_rows(call).channels;
    fill_ordinary(random, call.inputs[i] = Tensor(weight_type, Dims{size}, random.pick(kGuards)));
  }
  // The statistics of a row that is not finite are unspecified.
  if (random.one_in(5)) {
    plant(random, input, 1 + input.size() / 500, {kNan, kInfinity, -kInfinity});
    return call;
  }
  ask_for_statistics(call);
  for (const size_t i : {NormCall::kMean, NormCall::kInverseDeviation}) {
    if (random.one_in(4)) call.outputs[i] = no_tensor();
  }
  return call;
}

void ask_for_statistics(NormCall& call) {
  const Tensor statistic(lw_f32, Dims{shape_of_rows(call).batch_size});
  call.outputs[NormCall::kInverseDeviation] = statistic;
  if (call.kind == lw_norm_layer) call.outputs[NormCall::kMean] = statistic.blank();
}

}  // namespace lanewise::test
