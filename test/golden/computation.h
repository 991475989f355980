// Turns a golden case into calls to the library.
#pragma once

#include <lanewise.h>

#include <functional>
#include <string>
#include <vector>

#include "test/golden/case_list.h"
#include "test/support/every_path.h"
#include "test/support/tensor.h"

namespace lanewise::test {

struct Golden {
  std::string role;
  Tensor tensor;
};

struct Computation {
  std::vector<Golden> goldens;
  // Creates the operator and runs it, tile by tile if the case has one. `outputs` are shaped as the goldens are.
  std::function<lw_status(const std::vector<Tensor>& outputs, const Runner& run)> compute;
};

// Throws io::Error for a case that is incomplete, or whose tensors do not fit each other.
Computation prepare(const GoldenCase& golden);

}  // namespace lanewise::test
