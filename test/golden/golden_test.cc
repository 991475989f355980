// Other implementations' results: the committed ones, or those in the folder that LANEWISE_GOLDEN_DIR names.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "test/golden/case_list.h"
#include "test/golden/judge.h"

namespace lanewise::test {
namespace {

const CaseFolder& folder() {
  const char* chosen = std::getenv("LANEWISE_GOLDEN_DIR");
  static const CaseFolder cases = read_folder(chosen != nullptr && *chosen != '\0' ? chosen : "test/golden/data");
  return cases;
}

TEST(GoldenFolder, IsReadable) {
  for (const std::string& error : folder().errors) ADD_FAILURE() << error;
}

using GoldenTest = testing::TestWithParam<GoldenCase>;
TEST_P(GoldenTest, Passes) { EXPECT_TRUE(passes(GetParam())); }
INSTANTIATE_TEST_SUITE_P(, GoldenTest, testing::ValuesIn(folder().cases),
                         [](const auto& golden) { return golden.param.test_name; });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GoldenTest);  // GoldenFolder.IsReadable says why there are none.

}  // namespace
}  // namespace lanewise::test
