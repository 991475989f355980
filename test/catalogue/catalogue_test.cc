// The two builds that the other tests cannot judge, because they do less by design: neonv7, and a trimmed library.
#include "test/catalogue/catalogue.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "test/support/digest.h"
#include "test/support/isa.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

TEST(Catalogue, NeonV7GivesTheScalarBitsWhereNoSubnormalArises) {
  const ScopedIsa scalar("scalar");
  if (lw_select_isa("neonv7") != lw_status_success) GTEST_SKIP() << lw_last_error();
  size_t compared = 0;
  for_each_catalogued_call([&](const auto& /*operators*/, const NdCall& call) {
    lw_select_isa("scalar");
    if (call.run() != lw_status_success) return;
    const std::vector<Tensor> expected = outputs_of(call);
    lw_select_isa("neonv7");
    const std::vector<Tensor> actual = outputs_of(call);
    for (size_t n = 0; n < expected.size(); n++, compared++) {
      for (size_t i = 0; expected[n].type() <= lw_bf16 && i < expected[n].size(); i++) {
        const double value = expected[n].value(i);
        if (value != 0 && std::fabs(value) < FLT_MIN) actual[n].set_element(i, expected[n].element(i));
      }
      EXPECT_TRUE(same_elements(actual[n], expected[n])) << describe(call);
    }
  });
  EXPECT_GT(compared, 2000U);
}

bool lists(const char* variable, const std::string& name) {
  const std::string list = std::getenv(variable) != nullptr ? std::getenv(variable) : "";
  return list.empty() || (";" + list + ";").find(";" + name + ";") != std::string::npos;
}

bool is_kept(const std::vector<std::string>& operators, const NdCall& call) {
  bool kept = true;
  for (const std::string& name : operators) kept &= lists("LANEWISE_ONLY_OPERATORS", name);
  for (const lw_tensor& tensor : call.arguments().tensors) {
    const lw_datatype type = tensor.format.datatype;
    const bool is_implied = type == lw_f32 || (type == lw_bool && lists("LANEWISE_ONLY_OPERATORS", "select"));
    kept &= tensor.data == nullptr || is_implied || lists("LANEWISE_ONLY_TYPES", lw_datatype_name(type));
  }
  return kept;
}

std::string digest_of_outputs(const NdCall& call) {
  Digest digest;
  for (const Tensor& output : call.outputs) {
    if (output.type() != lw_c64 && output.type() != lw_c128) digest.add(output.type(), output.data(), output.size());
  }
  return std::to_string(digest.value() % 10000000000000000);
}

// .ci/trimmed runs these two with one shared library after another. The whole one goes first, and leaves its results.
TEST(Catalogue, IsRecordedFromTheWholeLibrary) {
  const char* path = std::getenv("LANEWISE_WRITE_CATALOGUE");
  if (path == nullptr) GTEST_SKIP() << "needs LANEWISE_WRITE_CATALOGUE";
  Digests digests;
  size_t index = 0;
  for_each_catalogued_call([&](const auto& /*operators*/, const NdCall& call) {
    if (const auto key = std::to_string(index++); call.run() == lw_status_success)
      digests[key] = digest_of_outputs(call);
  });
  EXPECT_TRUE(write_digests(path, digests));
}

TEST(Catalogue, ATrimmedLibraryComputesWhatItKeepsAndNamesTheOptionForTheRest) {
  const char* path = std::getenv("LANEWISE_READ_CATALOGUE");
  if (path == nullptr) GTEST_SKIP() << "needs LANEWISE_READ_CATALOGUE";
  const Digests whole = read_digests(path);
  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    size_t index = 0;
    size_t kept = 0;
    for_each_catalogued_call([&](const auto& operators, const NdCall& call) {
      const auto expected = whole.find(std::to_string(index++));
      if (expected == whole.end()) return;
      for (const bool is_one_shot : {false, true}) {
        const lw_status status = is_one_shot ? call.one_shot(call.arguments(), nullptr) : call.run();
        if (!is_kept(operators, call)) {
          EXPECT_TRUE(refused(status, lw_status_unsupported_hardware, {"LANEWISE_ONLY_"})) << describe(call);
        } else {
          EXPECT_TRUE(succeeds(status)) << describe(call);
          EXPECT_EQ(digest_of_outputs(call), expected->second) << describe(call);
          kept++;
        }
      }
    });
    EXPECT_GT(kept, 0U);
  }
}

}  // namespace
}  // namespace lanewise::test
