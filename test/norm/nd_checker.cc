#include "test/norm/nd_checker.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "test/support/random_tensor.h"
#include "test/support/rows.h"

namespace lanewise::test {
namespace {

// Rank 0 counts as [1].
ptrdiff_t from_the_front(int axis, const Dims& dims) {
  return axis < 0 && !dims.empty() ? axis + static_cast<ptrdiff_t>(dims.size()) : std::max(axis, 0);
}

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

std::pair<Tensor, Tensor> random_input_and_output(Random& random, const Dims& dims) {
  const auto draw_format = [&] {
    return random_finite_format(random, random.one_in(3) ? lw_f32 : random.pick(kActivationTypes));
  };
  const bool in_place = random.one_in(5);
  const Tensor input = random_placement(random, draw_format(), dims, in_place ? Role::kOutput : Role::kInput);
  fill_ordinary(random, input);
  if (in_place) return {input, input};
  return {input, random_placement(random, random.one_in(2) ? input.format() : draw_format(), dims, Role::kOutput)};
}

void plant(Random& random, const Tensor& input, size_t count, std::initializer_list<double> values) {
  for (size_t i = 0; i < count && input.size() != 0; i++) {
    const size_t position = random.below(input.size());
    input.set(position, random.pick(values));
  }
}

// Moves the values far from zero, or to either end of F32's range.
void shift_and_scale(Random& random, const Tensor& input) {
  const double shift = random.pick({0.0, 9.0, -3000.0});
  const double scale = std::ldexp(1.0, input.type() == lw_f16 ? 0 : random.pick({0, 70, 115, -70, -135}));
  const Tensor before = input.copy_as(input.dims());
  for (size_t i = 0; i < input.size(); i++) input.set(i, (before.value(i) + shift) * scale);
}

}  // namespace

testing::AssertionResult matches_nc(const SoftmaxCall& call) {
  const Dims& dims = call.inputs[0].dims();
  Dims order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  const auto row_axis = order.begin() + from_the_front(call.axis, dims);
  if (!order.empty()) std::rotate(row_axis, row_axis + 1, order.end());

  const Tensor view = call.inputs[0].permuted(order);
  const Tensor input = view.copy_as(view.dims());
  const Tensor output(call.outputs[0].format(), view.dims());
  const size_t channels = dims.empty() ? 1 : view.dims().back();
  Operator op;
  require(lw_create_softmax_nc(input.format(), output.format(), call.multiplier, call.flags, op.out()));
  require(lw_reshape_softmax_nc(op, input.size() / std::max<size_t>(channels, 1), channels, channels, channels));
  require(lw_setup_softmax_nc(op, input.data(), output.data()));
  require(run_here(op));

  const Tensor expected(output.format(), dims);
  expected.permuted(order).assign(output);
  return writes(call, {expected});
}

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

SoftmaxCall random_softmax(Random& random, const Dims& dims, int axis) {
  const auto [input, output] = random_input_and_output(random, dims);
  if (random.one_in(3)) plant(random, input, input.size(), {-kInfinity});
  if (random.one_in(4)) plant(random, input, 1 + input.size() / 500, {kNan, kInfinity, 1e4});
  SoftmaxCall call(input, axis, output);
  call.multiplier = random.pick({1.0F, 1.0F, 0.125F, 7.3F});
  call.flags = random.pick({0U, LW_FLAG_LOG_SOFTMAX});
  call.flags |= random.pick({0U, LW_FLAG_ZERO_MASKED_ROWS});
  return call;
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
