// A fixture whose tests run once for each unary kind.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include "test/reference/unary.h"

namespace lanewise::test {

class KindTest : public testing::TestWithParam<lw_unary_kind> {
 protected:
  const UnaryFunction function_{GetParam()};
};

#define LANEWISE_FOR_EVERY_KIND(suite)           \
  INSTANTIATE_TEST_SUITE_P(                      \
      , suite, testing::ValuesIn(unary_kinds()), \
      [](const testing::TestParamInfo<lw_unary_kind>& kind) { return lw_unary_name(kind.param); })

}  // namespace lanewise::test
