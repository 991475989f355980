#include "test/unary/cast_checker.h"

#include <cmath>

#include "test/reference/cast.h"
#include "test/support/operator.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {

lw_status run_cast(const Cast& cast, const Tensor& input, const Tensor& output, const Runner& run) {
  const auto row_stride = [](const Tensor& tensor) { return static_cast<size_t>(tensor.layout().strides()[0]); };
  Operator op;
  lw_status status = lw_create_unary_nc(lw_unary_convert, nullptr, input.format(), output.format(),
                                        cast.range ? &*cast.range : nullptr, cast.flags, op.out());
  if (status != lw_status_success) return status;
  status = lw_reshape_unary_nc(op, input.dims()[0], input.dims()[1], row_stride(input), row_stride(output));
  if (status == lw_status_success) status = lw_setup_unary_nc(op, input.data(), output.data());
  return status == lw_status_success ? run(op) : status;
}

testing::AssertionResult gives(const Cast& cast, const Tensor& input, const Tensor& expected) {
  Tensor actual = expected;
  const auto check = [&] {
    if (auto result = same_elements(actual, expected); !result) {
      return result << ", for " << describe(input, first_difference(actual, expected));
    }
    return actual.gaps_untouched() ? testing::AssertionSuccess() : testing::AssertionFailure() << "a gap is written";
  };
  auto result =
      on_every_path([&](const Runner& run) { return run_cast(cast, input, actual = expected.blank(), run); }, check);
  if (result) return result;
  result << "\n  from " << describe(input) << " to " << describe(expected) << ", flags " << cast.flags;
  return cast.range ? result << ", range [" << cast.range->min << ", " << cast.range->max << "]" : result;
}

testing::AssertionResult matches_reference(const Cast& cast, const Tensor& input, const Tensor& output) {
  const Narrowing narrow(output.format(), cast.range, (cast.flags & LW_FLAG_SATURATE) != 0);
  for (size_t i = 0; i < input.size(); i++) output.set_element(i, narrow(input.number(i)));
  return gives(cast, input, output);
}

void fill_near_boundaries(Random& random, const Tensor& input, lw_datatype target) {
  fill_awkward(random, input);
  const lw_datatype source = component_type(input.type());
  const lw_datatype part = component_type(target);
  for (size_t i = 0; i < input.size(); i++) {
    if (random.one_in(2)) continue;
    const double anywhere = std::ldexp(random.normal(), random.between(0, static_cast<int>(bits_of(source))));
    const double anything = decode(part, random.bits() >> (64 - bits_of(part)));
    const double stored =
        round_to(part, random.pick({anywhere, anywhere, anything, lowest_value(part), highest_value(part)}));
    const double boundary = stored + random.pick({0.5, -0.5, 1.0, 0.0}) * ulp(part, stored);
    const uint64_t bits = encode(source, boundary) + static_cast<uint64_t>(random.between(-1, 1));
    input.set_element(i, {bits, input.element(i)[1]});
  }
}

}  // namespace lanewise::test
