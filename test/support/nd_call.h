// An N-d call of any family together with its tensors, so that the checks that all families share are written once.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "test/support/every_path.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// A call's inputs and then its outputs, as the library gets them. A test may spoil them.
struct Arguments {
  const lw_tensor* tensor(size_t i) const { return i == omitted ? nullptr : &tensors[i]; }
  const lw_layout* layout(size_t i) const { return i == omitted ? nullptr : &tensors[i].layout; }
  lw_format format(size_t i) const { return tensors[i].format; }
  void* data(size_t i) const { return tensors[i].data; }

  std::vector<lw_tensor> tensors;
  size_t omitted = SIZE_MAX;  // The tensor that is passed as NULL.
};

// No step allocates anything itself.
class NdCall {
 public:
  NdCall(const char* call_family, std::vector<Tensor> input_tensors, std::vector<Tensor> output_tensors)
      : family(call_family), inputs(std::move(input_tensors)), outputs(std::move(output_tensors)) {}
  virtual ~NdCall();

  virtual lw_status create(const Arguments& given, lw_operator_t* op_out) const = 0;
  virtual lw_status reshape(const Arguments& given, lw_operator_t op) const = 0;
  virtual lw_status setup(const Arguments& given, lw_operator_t op) const = 0;
  virtual lw_status one_shot(const Arguments& given, const lw_executor* executor) const = 0;
  // The name of a tensor in the header, or NULL for one that is passed as a bare pointer.
  virtual const char* name_of_tensor(size_t i) const { return i == 0 ? "input" : "output"; }
  // All that is no tensor or flag, as text.
  virtual std::string parameters() const { return ""; }

  // Valid as long as the tensors stay.
  Arguments arguments() const;
  // All four steps.
  lw_status run(const Runner& runner = run_here) const { return run(arguments(), runner); }
  lw_status run(const Arguments& given, const Runner& runner) const;

  const char* family;  // As in lw_create_<family>_nd.
  std::vector<Tensor> inputs, outputs;
  uint32_t flags = 0;
};

std::string describe(const NdCall& call);

// Runs the call on this thread, and returns dense copies of its outputs. A refusal throws, as require does.
std::vector<Tensor> outputs_of(const NdCall& call);

enum class Nans : uint8_t { kAllAlike, kByBits };

// On every path and as a one-shot, the call gives each output the elements expected of it, and writes no other byte of
// any tensor's memory. Each run starts from the memory as it is now, so outputs may lie on inputs.
testing::AssertionResult writes(const NdCall& call, const std::vector<Tensor>& expected, Nans nans = Nans::kAllAlike);

}  // namespace lanewise::test
