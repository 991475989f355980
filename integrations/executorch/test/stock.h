// Finds kernels by name: the stock ones, and those that an app gets from Lanewise.
#pragma once

#include <string>

#include "lanewise/executorch.h"

namespace lanewise::et::test {

using executorch::runtime::Error;
using executorch::runtime::Kernel;
using executorch::runtime::OpFunction;

inline OpFunction stock_kernel(const std::string& name) {
  return executorch::runtime::get_op_function_from_registry(name.c_str()).get();
}

inline OpFunction lanewise_kernel(const std::string& name) {
  const std::vector<Kernel> kernels = lw::executorch_kernels();
  return executorch::runtime::get_op_function_from_registry(name.c_str(), {}, {kernels.data(), kernels.size()}).get();
}

}  // namespace lanewise::et::test
