// Softmax in double.
#pragma once

#include "test/support/rows.h"

namespace lanewise::test {

Row reference(const Softmax& softmax, const Row& row);

}  // namespace lanewise::test
