#include "test/binary/checker.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "test/support/family_calls.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

BinaryCall call_of(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output) {
  BinaryCall call(binary.kind, a, b, output);
  call.alpha = binary.alpha;
  call.range = binary.range;
  return call;
}

double magnitude(const Number& number) { return std::hypot(number.real, number.imaginary); }

// The first complex result that is more than a few roundings from the reference's, or size().
size_t first_inaccurate(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& actual) {
  const lw_datatype promoted = promote(a.type(), b.type());
  const double epsilon = promoted == lw_c64 || actual.type() == lw_c64 ? 0x1p-23 : 0x1p-52;
  const std::vector<size_t> a_index = broadcast_indices(a.dims(), actual.dims());
  const std::vector<size_t> b_index = broadcast_indices(b.dims(), actual.dims());
  for (size_t i = 0; i < actual.size(); i++) {
    const Number x = a.number(a_index[i]);
    const Number y = b.number(b_index[i]);
    const Number want = apply(binary, promoted, x, y);
    const Number got = actual.number(i);
    const double terms = magnitude(want) + (takes_alpha(binary.kind) ? magnitude(x) + magnitude(y) : 0);
    const double error = magnitude({got.real - want.real, got.imaginary - want.imaginary});
    if (std::isfinite(terms) ? !(error <= 4 * epsilon * terms) : std::isfinite(magnitude(got))) return i;
  }
  return actual.size();
}

testing::AssertionResult wrong_element(size_t i, const Tensor& a, const Tensor& b, const Tensor& actual,
                                       const Tensor& expected) {
  return testing::AssertionFailure() << "element " << i << " is " << describe(actual, i) << ", not "
                                     << describe(expected, i)
                                     << ", for a = " << describe(a, broadcast_indices(a.dims(), actual.dims())[i])
                                     << " and b = " << describe(b, broadcast_indices(b.dims(), actual.dims())[i]);
}

// Random operands are seldom equal or zero, which is where comparisons and logical kinds change their answer.
void plant_ties_and_zeros(Random& random, const Tensor& a, const Tensor& b, const Dims& dims) {
  const std::vector<size_t> a_index = broadcast_indices(a.dims(), dims);
  const std::vector<size_t> b_index = broadcast_indices(b.dims(), dims);
  const Narrowing to_a(a.format()), to_b(b.format());
  for (size_t i = 0; i < a_index.size(); i++) {
    if (random.one_in(6)) a.set_element(a_index[i], to_a(Number{}));
    if (random.one_in(3)) b.set_element(b_index[i], to_b(a.number(a_index[i])));
    if (random.one_in(6)) a.set_element(a_index[i], to_a(b.number(b_index[i])));
  }
}

Tensor rotated(const StoredValues& stored, size_t length, size_t shift) {
  Tensor tensor(stored.format, Dims{length});
  for (size_t i = 0; i < length; i++) tensor.set(i, stored.values[(i + shift) % stored.values.size()]);
  return tensor;
}

}  // namespace

lw_status create(const Binary& binary, lw_format a, lw_format b, lw_format output, Operator& op) {
  return lw_create_binary_nd(binary.kind, binary.alpha ? &*binary.alpha : nullptr, a, b, output,
                             binary.range ? &*binary.range : nullptr, 0, op.out());
}

lw_status run_binary(lw_operator_t op, const Tensor& a, const Tensor& b, const Tensor& output, const Runner& run) {
  lw_status status = lw_reshape_binary_nd(op, a.layout().get(), b.layout().get(), output.layout().get());
  if (status == lw_status_success) status = lw_setup_binary_nd(op, a.data(), b.data(), output.data());
  return status == lw_status_success ? run(op) : status;
}

lw_status run_binary(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output, const Runner& run) {
  return call_of(binary, a, b, output).run(run);
}

testing::AssertionResult gives(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& expected) {
  return writes(call_of(binary, a, b, expected.blank()), {expected});
}

testing::AssertionResult matches_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& like) {
  const Tensor expected = like.blank();
  compute_reference(binary, a, b, expected);
  if (is_exact(binary, promote(a.type(), b.type()))) return gives(binary, a, b, expected);

  // One run must be accurate, and all the others must have its bits.
  const Tensor actual = like.blank();
  if (auto ran = succeeds(run_binary(binary, a, b, actual)); !ran) return ran << describe(call_of(binary, a, b, like));
  const size_t i = first_inaccurate(binary, a, b, actual);
  if (i != actual.size()) return wrong_element(i, a, b, actual, expected) << describe(call_of(binary, a, b, like));
  return gives(binary, a, b, actual);
}

testing::AssertionResult matches_on_random_values(Random& random, const Binary& binary, const Tensor& a,
                                                  const Tensor& b, const Tensor& like) {
  const bool exact = is_exact(binary, promote(a.type(), b.type()));
  for (const Tensor& operand : {a, b}) (exact ? fill_awkward : fill_ordinary)(random, operand);
  if (gives_bool(binary.kind)) plant_ties_and_zeros(random, a, b, like.dims());
  // The sign of a NaN is free once it has been widened, so copysign may not depend on it.
  for (size_t i = 0; binary.kind == lw_binary_copysign && i < b.size(); i++) {
    if (std::isnan(b.value(i))) b.set(i, -0.0);
  }
  return matches_reference(binary, a, b, like);
}

testing::AssertionResult gives_at_every_position(const Binary& binary, const StoredValues& a, const StoredValues& b,
                                                 const StoredValues& expected) {
  for (size_t length = 1; length <= 65; length++) {
    for (size_t shift = 0; shift < expected.values.size(); shift++) {
      for (const bool as_scalar : {false, true}) {
        if (as_scalar && (a.values.size() == 1) == (b.values.size() == 1)) continue;
        const auto operand = [&](const StoredValues& stored) {
          return rotated(stored, as_scalar && stored.values.size() == 1 ? 1 : length, shift);
        };
        if (auto result = gives(binary, operand(a), operand(b), rotated(expected, length, shift)); !result)
          return result;
      }
    }
  }
  return testing::AssertionSuccess();
}

Binary random_parameters(Random& random, lw_binary_kind kind, lw_datatype promoted, lw_datatype output) {
  Binary binary{kind, std::nullopt, random_range(random, output)};
  if (!takes_alpha(kind) || random.one_in(3)) return binary;
  binary.alpha = integer_alpha(random.pick<int64_t>({1, 2, -3, 0, 257, 16777217, (int64_t{1} << 40) + 5, INT64_MIN}));
  if (!is_integer(promoted) && !random.one_in(3)) binary.alpha = real_alpha(random.pick({1.0, -1.0, 0.5, -1.2, 1e-3}));
  if (is_complex(promoted) && random.one_in(3)) binary.alpha = complex_alpha(0.3, -1.1);
  return binary;
}

}  // namespace lanewise::test
