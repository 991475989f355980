// Runs tests on every ISA that this CPU has.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <string>
#include <vector>

namespace lanewise::test {

// From "scalar" to the best.
inline std::vector<std::string> available_isas() {
  std::vector<std::string> names;
  while (const char* name = lw_available_isa(names.size())) names.emplace_back(name);
  return names;
}

// Operators created during its life use the named ISA.
class ScopedIsa {
 public:
  explicit ScopedIsa(const std::string& name) { EXPECT_EQ(lw_select_isa(name.c_str()), lw_status_success) << name; }
  ScopedIsa(const ScopedIsa&) = delete;
  ScopedIsa& operator=(const ScopedIsa&) = delete;
  ~ScopedIsa() { lw_select_isa(previous_.c_str()); }

 private:
  std::string previous_ = lw_isa_name();
};

//   using Softmax = IsaTest;
//   LANEWISE_ON_EVERY_ISA(Softmax);
//   TEST_P(Softmax, SumsToOne) { ... }
class IsaTest : public testing::TestWithParam<std::string> {
  ScopedIsa isa_{GetParam()};
};

#define LANEWISE_ON_EVERY_ISA(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::lanewise::test::available_isas()), \
                           [](const testing::TestParamInfo<std::string>& isa) { return isa.param; })

}  // namespace lanewise::test
