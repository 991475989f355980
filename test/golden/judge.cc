#include "test/golden/judge.h"

#include <optional>
#include <vector>

#include "test/golden/computation.h"
#include "test/support/comparison.h"
#include "test/support/operator.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

std::optional<lw_tolerance> read_tolerance(const Field& fields) {
  const std::optional<Field> field = fields.find("tolerance");
  if (!field) return std::nullopt;
  field->allow_only({"absolute", "relative", "ulps"});
  return lw_tolerance{field->number_or("absolute", 0), field->number_or("relative", 0), field->number_or("ulps", 0)};
}

// A vector of real values, as a tolerance needs: each complex element gives two.
Tensor flat_components(const Tensor& tensor) {
  if (!is_complex(tensor.type())) return tensor.view(Dims{tensor.size()});
  Tensor parts(component_type(tensor.type()), Dims{2 * tensor.size()});
  for (size_t i = 0; i < parts.size(); i++) parts.set_element(i, {tensor.element(i / 2)[i % 2]});
  return parts;
}

testing::AssertionResult agrees(const Golden& golden, const Tensor& output,
                                const std::optional<lw_tolerance>& tolerance) {
  const Tensor expected = flat_components(golden.tensor);
  const Tensor actual = flat_components(output);
  uint32_t verdict = LW_COMPARE_MISMATCH;
  lw_compare_report report{};
  if (auto ran = succeeds(run_comparison(expected, actual, tolerance, &verdict, &report)); !ran) return ran;
  if (verdict == LW_COMPARE_MATCH) return testing::AssertionSuccess();
  const auto first = static_cast<size_t>(report.first_mismatch) / (expected.size() / output.size());
  return testing::AssertionFailure() << golden.role << ": " << report.mismatches << " of " << report.elements
                                     << " values differ, by at most " << report.max_absolute_error << ". Element "
                                     << first << " is " << describe(output, first) << ", not "
                                     << describe(golden.tensor, first);
}

testing::AssertionResult run_case(const GoldenCase& golden) {
  golden.fields.allow_only({"name", "operator", "parameters", "tensors", "tile", "tolerance"});
  const std::optional<lw_tolerance> tolerance = read_tolerance(golden.fields);
  const Computation computation = prepare(golden);
  std::vector<Tensor> outputs;
  const auto compute = [&](const Runner& run) {
    outputs.clear();
    for (const Golden& each : computation.goldens) outputs.push_back(each.tensor.blank());
    return computation.compute(outputs, run);
  };
  return on_every_path(compute, [&] {
    for (size_t i = 0; i < outputs.size(); i++) {
      if (auto result = agrees(computation.goldens[i], outputs[i], tolerance); !result) return result;
    }
    return testing::AssertionSuccess();
  });
}

}  // namespace

testing::AssertionResult passes(const GoldenCase& golden) {
  try {
    return io::about(golden.list->path.string(), [&] { return run_case(golden); });
  } catch (const io::Error& error) {
    return testing::AssertionFailure() << error.what();
  }
}

}  // namespace lanewise::test
