#include "test/reduce/checker.h"

#include <stdexcept>

#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

// So few values give many ties. Zeros of both signs are often the extremes.
void fill_with_few_values(Random& random, const Tensor& input) {
  const Narrowing narrow(input.format());
  const double other = random.pick({-0.0, 0.0, 1.0, -1.0, kInfinity, -kInfinity});
  const double usual = random.pick({-0.0, 0.0, 1.0, -2.0, kInfinity, -kInfinity, 0x1p-149});
  const size_t rarity = random.pick<size_t>({2, 50, 5000});
  const Element elements[] = {narrow({usual}), narrow({other})};
  for (size_t i = 0; i < input.size(); i++) input.set_element(i, elements[random.one_in(rarity) ? 1 : 0]);
}

void plant_awkward_values(Random& random, const Tensor& input, size_t count) {
  const Tensor awkward(input.format(), Dims{count});
  fill_awkward(random, awkward);
  for (size_t i = 0; i < count; i++) input.set_element(random.below(input.size()), awkward.element(i));
}

}  // namespace

ReduceFormats random_formats(Random& random, lw_reduce_kind kind) {
  lw_datatype input = lw_f32, output = lw_f32;
  const bool is_f32 = random.one_in(4);
  do {
    if (!is_f32) input = random.pick(kUnpackedTypes);
    output = random.pick({input, lw_f32, lw_bool, lw_s64, random.pick(kActivationTypes)});
  } while (!is_valid(kind, input, output));
  return {random_finite_format(random, input), random_format(random, output)};
}

void fill_for_reduction(Random& random, const Tensor& input, size_t rows) {
  const size_t style = random.below(6);
  if (style == 0) return fill_awkward(random, input);
  (style <= 2 ? fill_with_few_values : fill_ordinary)(random, input);
  if (style % 2 == 1 && input.size() != 0) plant_awkward_values(random, input, 2 * rows);
}

testing::AssertionResult matches_reference(const ReduceCall& call) {
  try {
    return writes(call, {reference(call)});
  } catch (const std::runtime_error& error) {
    return testing::AssertionFailure() << error.what() << describe(call);
  }
}

testing::AssertionResult matches_on_random_values(Random& random, const ReduceCall& call) {
  fill_for_reduction(random, call.inputs[0], call.outputs[0].size());
  return matches_reference(call);
}

}  // namespace lanewise::test
