// The F32 operators that the sweep measures. Failures throw std::runtime_error.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "test/reference/unary.h"
#include "tools/sweep/block.h"

namespace lanewise::sweep {

using Implementation = std::function<void(const Block& block, Floats& outputs)>;

Implementation lanewise_implementation(const test::UnaryFunction& function, const std::string& isa, uint32_t flags);

// Whether this build has XNNPACK.
bool have_xnnpack();
// Held to the extensions of `isa`. Empty where there is no such operator.
Implementation xnnpack_implementation(const test::UnaryFunction& function, const std::string& isa);

}  // namespace lanewise::sweep
