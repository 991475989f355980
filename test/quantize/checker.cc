#include "test/quantize/checker.h"

#include <algorithm>
#include <cmath>

#include "test/quantize/reference.h"
#include "test/support/family_calls.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

testing::AssertionResult is_written_as(const char* role, const Tensor& actual, const Tensor& expected) {
  if (auto result = same_elements(actual, expected); !result) return result << " in the " << role;
  if (actual.gaps_untouched()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a gap or an unused nibble in the " << role << " is wrong";
}

testing::AssertionResult outputs_agree(const Quantizer& quantizer, const Operands& actual, const Operands& expected) {
  if (quantizer.direction == Direction::kDynamic) {
    if (auto result = is_written_as("scales", actual.scales, expected.scales); !result) return result;
    if (expected.zero_points) {
      if (auto result = is_written_as("zero points", *actual.zero_points, *expected.zero_points); !result)
        return result;
    }
  }
  testing::AssertionResult result = is_written_as("output", actual.output, expected.output);
  if (result) return result;
  if (const size_t i = first_difference(actual.output, expected.output); i != actual.output.size()) {
    const size_t group = scale_indices(quantizer.scheme, expected.input.dims())[i];
    result << ", for input " << describe(expected.input, i) << ", scale " << describe(expected.scales, group);
    if (expected.zero_points) result << ", zero point " << describe(*expected.zero_points, group);
  }
  return result;
}

void fill_parameters(Random& random, const Operands& operands, lw_datatype code) {
  const bool wild = random.one_in(5);
  if (wild) fill_awkward(random, operands.scales);
  if (wild && operands.zero_points) fill_awkward(random, *operands.zero_points);
  for (size_t i = 0; i < operands.scales.size(); i++) {
    if (wild && !random.one_in(3)) continue;
    const double mantissa = random.one_in(3) ? 1 : random.uniform(1, 2);
    operands.scales.set(i, std::ldexp(mantissa, random.between(-7, 3)));
    const double zero_point = random.uniform(std::max(lowest_value(code), -1e5), std::min(highest_value(code), 1e5));
    if (operands.zero_points)
      operands.zero_points->set(i, random.one_in(2) ? zero_point : std::rint(2 * zero_point) / 2);
  }
}

// Replaces most inputs by a value at, or one ULP from, the boundary between two codes.
void move_near_ties(Random& random, const Quantizer& quantizer, const Operands& operands) {
  const lw_datatype code = operands.output.type();
  const std::vector<size_t> indices = scale_indices(quantizer.scheme, operands.input.dims());
  for (size_t i = 0; i < indices.size(); i++) {
    if (random.one_in(4)) continue;
    double below = decode(code, random.bits() % (uint64_t{1} << bits_of(code)));
    if (!is_float(code)) below += random.between(-2, 1);
    const double zero_point =
        operands.zero_points ? decode(operands.zero_points->type(), operands.zero_points->element(indices[i])[0]) : 0;
    const double steps = below + ulp(code, below) / 2 - zero_point;
    const double scale = operands.scales.value(indices[i]);
    const double tie = quantizer.convention == lw_convention_multiplier ? steps / scale : steps * scale;
    operands.input.set(i, tie + random.between(-1, 1) * ulp(operands.input.type(), tie));
  }
}

// Groups differ in magnitude and sign, and some are all zero or hold nothing finite.
void fill_groups(Random& random, const Quantizer& quantizer, const Operands& operands) {
  std::vector<std::pair<double, double>> magnitude_and_mean(operands.scales.size());
  for (auto& [magnitude, mean] : magnitude_and_mean) {
    magnitude = std::ldexp(1.0, random.one_in(6) ? random.between(-150, 127) : random.between(-6, 6));
    if (random.one_in(12)) magnitude = random.pick({0.0, double{INFINITY}, 0x1p126});
    mean = random.pick({0, 0, 1, 4, -4});
  }
  const std::vector<size_t> indices = scale_indices(quantizer.scheme, operands.input.dims());
  for (size_t i = 0; i < indices.size(); i++) {
    const auto [magnitude, mean] = magnitude_and_mean[indices[i]];
    operands.input.set(
        i, random.one_in(60) ? random.pick({NAN, INFINITY, -INFINITY}) : (random.normal() + mean) * magnitude);
  }
}

lw_scheme random_scheme(Random& random, const Dims& dims) {
  lw_scheme scheme = per_tensor(kSymmetric, random.one_in(2) ? lw_f32 : random.pick(kRealTypes));
  if (dims.empty() || random.one_in(6)) return scheme;
  const int rank = static_cast<int>(dims.size());
  scheme.policy = random.pick({lw_per_channel, lw_per_token, lw_per_group, lw_per_group});
  scheme.axis = random.between(-rank, rank - 1);
  if (scheme.policy == lw_per_group)
    scheme.group_size = random.pick<size_t>({1, 2, 3, 7, 16, 32, 32, 128, 1500, SIZE_MAX});
  return scheme;
}

lw_datatype random_zero_point_type(Random& random, const Quantizer& quantizer, lw_datatype code) {
  if (code == lw_f8e4m3fn || code == lw_f8e5m2) return kSymmetric;
  const bool needed = quantizer.direction == Direction::kDynamic && storable_limits(code, quantizer.range).min >= 0;
  if (!needed && random.one_in(3)) return kSymmetric;
  const bool takes_f32 =
      quantizer.direction == Direction::kDequantize || quantizer.convention == lw_convention_multiplier;
  return random.pick({code, code, lw_s32, takes_f32 ? lw_f32 : code});
}

Quantizer random_quantizer(Random& random, Direction direction, lw_datatype code, const Dims& dims) {
  Quantizer quantizer{direction, random_scheme(random, dims)};
  if (direction != Direction::kDequantize) {
    quantizer.convention = kConventions[random.below(direction == Direction::kDynamic ? 3 : 4)];
    quantizer.range = random_range(random, code);
    // FP8 is symmetric, so a dynamic range needs codes below 0.
    if (direction == Direction::kDynamic && is_float(code) && quantizer.range) quantizer.range->min -= 1;
  }
  quantizer.scheme.zero_point_type = random_zero_point_type(random, quantizer, code);
  quantizer.flags = random.one_in(3) ? LW_FLAG_SATURATE : 0;
  return quantizer;
}

// The scales may gain or lose size-1 dimensions.
Dims random_scale_dims(Random& random, Dims dims) {
  if (random.one_in(4)) dims.erase(std::remove(dims.begin(), dims.end(), 1), dims.end());
  if (dims.size() < LW_MAX_RANK && random.one_in(4)) {
    dims.insert(dims.begin() + static_cast<ptrdiff_t>(random.below(dims.size() + 1)), 1);
  }
  return dims;
}

}  // namespace

std::vector<lw_scheme> matrix_schemes(size_t group_size, lw_datatype zero_points) {
  std::vector<lw_scheme> schemes{per_tensor(zero_points)};
  for (const int axis : {-1, -2}) {
    schemes.push_back(per_channel(axis, zero_points));
    schemes.push_back(per_token(axis, zero_points));
    schemes.push_back(per_group(axis, group_size, zero_points));
  }
  return schemes;
}

Operands make_operands(const Quantizer& quantizer, lw_datatype real, lw_datatype code, const Dims& dims, Guard guard) {
  const lw_scheme& scheme = quantizer.scheme;
  const bool reads_codes = quantizer.direction == Direction::kDequantize;
  Operands operands{{reads_codes ? code : real, dims, guard},
                    {scheme.scale_type, scale_dims(scheme, dims), guard},
                    std::nullopt,
                    {reads_codes ? real : code, dims, guard}};
  if (scheme.zero_point_type != kSymmetric)
    operands.zero_points.emplace(scheme.zero_point_type, operands.scales.dims(), guard);
  return operands;
}

void fill_inputs(Random& random, const Quantizer& quantizer, const Operands& operands) {
  if (quantizer.direction == Direction::kDynamic) return fill_groups(random, quantizer, operands);
  const bool reads_codes = quantizer.direction == Direction::kDequantize;
  fill_parameters(random, operands, (reads_codes ? operands.input : operands.output).type());
  fill_awkward(random, operands.input);
  if (!reads_codes) move_near_ties(random, quantizer, operands);
}

testing::AssertionResult gives(const Quantizer& quantizer, const Operands& expected, const Dims& tile) {
  Operands actual = expected;
  const auto blank_outputs = [&]() -> const Operands& {
    actual.output = expected.output.blank();
    if (quantizer.direction == Direction::kDynamic) {
      actual.scales = expected.scales.blank();
      if (expected.zero_points) actual.zero_points = expected.zero_points->blank();
    }
    return actual;
  };
  testing::AssertionResult result =
      on_every_path([&](const Runner& run) { return run_quantizer(quantizer, blank_outputs(), run, tile); },
                    [&] { return outputs_agree(quantizer, actual, expected); },
                    [&](const lw_executor* executor) {
                      const QuantizerCall call(quantizer, blank_outputs());
                      return call.one_shot(call.arguments(), executor);
                    });
  return result ? result : result << describe(QuantizerCall(quantizer, expected));
}

testing::AssertionResult matches_reference(const Quantizer& quantizer, const Operands& operands, const Dims& tile) {
  compute_reference(quantizer, operands);
  return gives(quantizer, operands, tile);
}

testing::AssertionResult matches_on_random_values(Random& random, const Quantizer& quantizer, lw_datatype real,
                                                  lw_datatype code, const Dims& dims, const Dims& tile) {
  const Operands operands = make_operands(quantizer, real, code, dims, random.pick(kGuards));
  fill_inputs(random, quantizer, operands);
  return matches_reference(quantizer, operands, tile);
}

testing::AssertionResult random_case_matches(Random& random, Direction direction, size_t elements) {
  Dims dims = random_dims(random, elements);
  if (!dims.empty() && elements < 1000 && random.one_in(30)) dims[random.below(dims.size())] = 0;
  const lw_datatype real = random.one_in(2) ? lw_f32 : random.pick(kRealTypes);
  lw_datatype code = random.one_in(4) ? lw_s8 : random.pick(kCodeTypes);
  if (direction == Direction::kDequantize && random.one_in(5)) code = random.pick({lw_s32, lw_f32});
  const Quantizer quantizer = random_quantizer(random, direction, code, dims);
  const lw_scheme& scheme = quantizer.scheme;

  Operands operands = make_operands(quantizer, real, code, dims);
  if (!random.one_in(3)) {
    operands.input = random_placement(random, operands.input.format(), dims, Role::kInput);
    operands.output = random_placement(random, operands.output.format(), dims, Role::kOutput);
  }
  const Dims shape = random_scale_dims(random, operands.scales.dims());
  const Role role = direction == Direction::kDynamic ? Role::kOutput : Role::kInput;
  const Layout layout = bits_of(scheme.zero_point_type) == 4 ? Layout(shape) : random_layout(random, shape, role);
  operands.scales = Tensor(scheme.scale_type, layout, random.pick(kGuards));
  if (operands.zero_points) operands.zero_points.emplace(scheme.zero_point_type, layout, random.pick(kGuards));
  fill_inputs(random, quantizer, operands);
  return matches_reference(quantizer, operands);
}

}  // namespace lanewise::test
