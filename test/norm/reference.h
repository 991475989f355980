// The norms in double.
#pragma once

#include "test/support/rows.h"

namespace lanewise::test {

// The mean is 0 for RMS norm, and the deviation includes epsilon.
struct Statistics {
  double mean, deviation;
};
Statistics statistics_of(const Norm& norm, const Row& row);
// Before weight and bias.
Row reference(const Norm& norm, const Row& row);

}  // namespace lanewise::test
