#include "test/support/nd_call.h"

#include <algorithm>
#include <stdexcept>

#include "test/support/memory_image.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

bool broadcasts_to(const Dims& from, const Dims& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(), [](size_t a, size_t b) { return a == 1 || a == b; });
}

size_t first_wrong_element(const Tensor& actual, const Tensor& expected, Nans nans) {
  if (nans == Nans::kAllAlike) return first_difference(actual, expected);
  size_t i = 0;
  while (i < actual.size() && actual.element(i) == expected.element(i)) i++;
  return i;
}

// Says why memory differs from what was expected, unless only NaNs do and may. Overwrites the call's memory.
testing::AssertionResult excuse_differences(const NdCall& call, const std::vector<Tensor>& expected, Nans nans,
                                            const MemoryImage& before, const MemoryImage& after) {
  for (size_t n = 0; n < expected.size(); n++) {
    const Tensor& output = call.outputs[n];
    const size_t i = first_wrong_element(output, expected[n], nans);
    if (i == output.size()) continue;
    testing::AssertionResult failure = testing::AssertionFailure();
    failure << "element " << i << " of output " << n << " is " << describe(output, i) << ", not "
            << describe(expected[n], i);
    before.restore();
    for (size_t m = 0; m < call.inputs.size(); m++) {
      const Tensor& input = call.inputs[m];
      if (!broadcasts_to(input.dims(), output.dims())) continue;
      failure << "; input " << m << " is " << describe(input, broadcast_indices(input.dims(), output.dims())[i]);
    }
    return failure;
  }
  for (size_t n = 0; n < expected.size(); n++) call.outputs[n].assign(expected[n]);
  if (after.is_current()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "an input or a gap between an output's elements is written";
}

}  // namespace

NdCall::~NdCall() = default;

Arguments NdCall::arguments() const {
  Arguments given;
  for (const std::vector<Tensor>* side : {&inputs, &outputs}) {
    for (const Tensor& tensor : *side)
      given.tensors.push_back({tensor.format(), *tensor.layout().get(), tensor.data()});
  }
  return given;
}

lw_status NdCall::run(const Arguments& given, const Runner& runner) const {
  Operator op;
  lw_status status = create(given, op.out());
  if (status == lw_status_success) status = reshape(given, op);
  if (status == lw_status_success) status = setup(given, op);
  return status == lw_status_success ? runner(op) : status;
}

std::string describe(const NdCall& call) {
  std::string text = std::string("\n  ") + call.family + ", flags " + std::to_string(call.flags) + ": ";
  text += call.parameters();
  for (size_t m = 0; m < call.inputs.size(); m++) {
    text += "\n  input " + std::to_string(m) + ": " + describe(call.inputs[m]);
  }
  for (size_t n = 0; n < call.outputs.size(); n++) {
    text += "\n  output " + std::to_string(n) + ": " + describe(call.outputs[n]);
    for (size_t m = 0; m < call.inputs.size(); m++) {
      const void* data = call.inputs[m].data();
      if (data != nullptr && data == call.outputs[n].data()) text += ", on input " + std::to_string(m);
    }
  }
  return text;
}

std::vector<Tensor> outputs_of(const NdCall& call) {
  if (call.run() != lw_status_success) throw std::runtime_error(lw_last_error() + describe(call));
  std::vector<Tensor> copies;
  copies.reserve(call.outputs.size());
  for (const Tensor& output : call.outputs) copies.push_back(output.copy_as(output.dims()));
  return copies;
}

testing::AssertionResult writes(const NdCall& call, const std::vector<Tensor>& expected, Nans nans) {
  const MemoryImage before(call);
  for (size_t n = 0; n < call.outputs.size(); n++) {
    if (expected.at(n).size() != call.outputs[n].size()) throw std::runtime_error("wrong size" + describe(call));
    call.outputs[n].assign(expected[n]);
  }
  const MemoryImage after(call);
  const Arguments given = call.arguments();
  testing::AssertionResult result = on_every_path(
      [&](const Runner& runner) {
        before.restore();
        return call.run(runner);
      },
      [&] {
        return after.is_current() ? testing::AssertionSuccess()
                                  : excuse_differences(call, expected, nans, before, after);
      },
      [&](const lw_executor* executor) {
        before.restore();
        return call.one_shot(given, executor);
      });
  before.restore();
  return result ? result : result << describe(call);
}

}  // namespace lanewise::test
