#pragma once

#include <gtest/gtest.h>

#include "test/golden/case_list.h"

namespace lanewise::test {

// Runs a case on every path, and has the precision compare operator judge its outputs. A malformed case fails with
// a message that names its file and its cause.
testing::AssertionResult passes(const GoldenCase& golden);

}  // namespace lanewise::test
