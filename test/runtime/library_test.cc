// The calls that need no operator: names, the choice of ISA, and the last error.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "test/reference/codec.h"
#include "test/reference/kinds.h"
#include "test/reference/unary.h"
#include "test/support/isa.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

TEST(Version, IsThreeNumbers) {
  const std::string version = lw_version();
  EXPECT_EQ(version.find_first_not_of("0123456789."), std::string::npos) << version;
  EXPECT_EQ(std::count(version.begin(), version.end(), '.'), 2) << version;
}

TEST(Datatypes, HaveDistinctNamesAndTheirSizes) {
  std::set<std::string> names;
  for (int value = lw_datatype_undefined; value <= lw_f8e5m2; value++) {
    const auto type = static_cast<lw_datatype>(value);
    ASSERT_NE(lw_datatype_name(type), nullptr) << value;
    EXPECT_TRUE(names.insert(lw_datatype_name(type)).second) << value;
    EXPECT_EQ(lw_datatype_bits(type), bits_of(type)) << value;
  }
  EXPECT_STREQ(lw_datatype_name(lw_f32), "f32");
  EXPECT_STREQ(lw_datatype_name(lw_f8e4m3fn), "f8e4m3fn");
  for (const int unknown : {-1, lw_f8e5m2 + 1}) {
    EXPECT_EQ(lw_datatype_name(static_cast<lw_datatype>(unknown)), nullptr);
    EXPECT_EQ(lw_datatype_bits(static_cast<lw_datatype>(unknown)), 0U);
  }
}

// The other tests take their list of kinds from these names, so a gap would silently leave kinds out.
TEST(UnaryKinds, AllHaveDistinctNames) {
  std::set<std::string> names;
  for (const lw_unary_kind kind : unary_kinds()) names.insert(lw_unary_name(kind));
  EXPECT_EQ(names.size(), unary_kinds().size());
  EXPECT_STREQ(unary_kinds().size() > lw_unary_mish ? lw_unary_name(lw_unary_mish) : nullptr, "mish");
  EXPECT_EQ(lw_unary_name(static_cast<lw_unary_kind>(-1)), nullptr);
}

TEST(BinaryAndReduceKinds, AllHaveTheirNames) {
  std::string binary, reduce;
  for (const lw_binary_kind kind : binary_kinds()) binary += lw_binary_name(kind) + std::string(" ");
  for (const lw_reduce_kind kind : reduce_kinds()) reduce += lw_reduce_name(kind) + std::string(" ");
  // Later kinds may follow these.
  const std::string released =
      "add subtract rsub multiply divide minimum maximum squared_difference copysign prelu swiglu geglu "
      "geglu_tanh pow equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor ";
  EXPECT_EQ(binary.substr(0, released.size()), released);
  EXPECT_EQ(reduce, "sum mean min max any all argmin argmax ");
  EXPECT_EQ(lw_binary_name(static_cast<lw_binary_kind>(-1)), nullptr);
  EXPECT_EQ(lw_reduce_name(static_cast<lw_reduce_kind>(-1)), nullptr);
}

TEST(Isas, RunFromScalarToTheDefault) {
  ASSERT_FALSE(available_isas().empty());
  EXPECT_EQ(available_isas().front(), "scalar");
  EXPECT_EQ(available_isas().back(), lw_isa_name());
  EXPECT_EQ(lw_available_isa(SIZE_MAX), nullptr);
}

TEST(Isas, CanBeSelectedOnlyIfAvailable) {
  const std::vector<std::string> available = available_isas();
  for (const char* name :
       {"scalar", "avx2", "avx512", "avx512vbmi", "neon", "neonfp16", "vfpv4", "wasmsimd", "wasmrelaxed"}) {
    const std::string before = lw_isa_name();
    if (std::count(available.begin(), available.end(), name) != 0) {
      EXPECT_TRUE(succeeds(lw_select_isa(name)));
      EXPECT_STREQ(lw_isa_name(), name);
    } else {
      EXPECT_TRUE(refused(lw_select_isa(name), lw_status_unsupported_hardware, {"lw_select_isa", name}));
      EXPECT_EQ(lw_isa_name(), before);
    }
  }
  EXPECT_TRUE(succeeds(lw_select_isa(nullptr)));
}

TEST(Isas, AreSelectedForTheWholeProcessAndNullGivesTheBest) {
  std::thread([] { lw_select_isa("scalar"); }).join();
  EXPECT_STREQ(lw_isa_name(), "scalar");
  EXPECT_TRUE(succeeds(lw_select_isa(nullptr)));
  EXPECT_EQ(lw_isa_name(), available_isas().back());
}

TEST(Isas, AnUnknownNameIsRefusedAndQuotedAsText) {
  for (const char* name : {"", "sse2", "AVX2", "scalar ", "%s%n"}) {
    EXPECT_TRUE(invalid(lw_select_isa(name), {"lw_select_isa", name}));
  }
  EXPECT_TRUE(invalid(lw_select_isa(std::string(100000, 'x').c_str()), {"lw_select_isa"}));
  EXPECT_EQ(lw_isa_name(), available_isas().back());
}

TEST(LastError, BelongsToItsThreadAndStartsEmpty) {
  ASSERT_NE(lw_select_isa("here"), lw_status_success);
  const std::string message = lw_last_error();
  std::thread([] {
    EXPECT_STREQ(lw_last_error(), "");
    EXPECT_TRUE(invalid(lw_select_isa("there"), {"there"}));
  }).join();
  EXPECT_EQ(lw_last_error(), message);
}

TEST(LastError, OutlastsCallsThatSucceed) {
  ASSERT_NE(lw_run_operator(nullptr, nullptr), lw_status_success);
  const std::string message = lw_last_error();
  EXPECT_TRUE(succeeds(lw_create_softmax_nc(plain(lw_f32), plain(lw_f32), 1, 0, Operator().out())));
  lw_delete_operator(nullptr);
  EXPECT_EQ(lw_last_error(), message);
}

}  // namespace
}  // namespace lanewise::test
