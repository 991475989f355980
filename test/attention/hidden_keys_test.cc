// What is hidden neither reaches the output nor costs time. Tests assert no time, so the keys that must cost none lie
// in pages that fault.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "test/attention/calls.h"
#include "test/attention/reference.h"
#include "test/support/every_path.h"
#include "test/support/pages.h"

namespace lanewise::test {
namespace {

class HiddenKeys : public testing::TestWithParam<size_t> {
 protected:
  const size_t queries_ = GetParam();
};
INSTANTIATE_TEST_SUITE_P(, HiddenKeys, testing::ValuesIn(kOneAndSeveral), testing::PrintToStringParamName());

// Spoils the keys, and then the values, of these tokens: in an S8 cache, their scales.
testing::AssertionResult ignores_tokens(Call call, const Dims& tokens) {
  const std::vector<Tensor> expected = outputs_of(call);
  const bool has_scales = call.has(Call::kKeyScales);
  for (const Call::Index i :
       {has_scales ? Call::kKeyScales : Call::kKey, has_scales ? Call::kValueScales : Call::kValue}) {
    for (const size_t token : tokens) stretch_of(call[i], 2, {token, 1}).fill({kNan, kInfinity, -kInfinity});
  }
  for (Tensor& output : call.outputs) output = output.blank();
  return writes(call, expected);
}

TEST_P(HiddenKeys, MayHoldNansPastTheCountAndOutsideTheWindow) {
  for (const lw_datatype cache : kCacheTypes) {
    Call call = normal_call({1, 2, 1, queries_, 80, 20}, cache, LW_FLAG_CAUSAL);
    call[Call::kKeyCounts] = integers({71});
    call.params.window = 13 - queries_;  // The first query sees keys from 59 on.
    EXPECT_TRUE(ignores_tokens(call, {0, 57, 58, 71, 72, 79}));
  }
}

TEST_P(HiddenKeys, MayHoldNansUnderAMask) {
  const Dims hidden{0, 5, 63, 64, 66, 69};
  for (const lw_datatype cache : {lw_f32, lw_s8}) {
    for (const double entry : {0.0, -kInfinity, double{-FLT_MAX}}) {
      Call call = normal_call({1, 2, 1, queries_, 70, 8}, cache);
      call[Call::kMask] = Tensor(entry == 0 ? lw_bool : lw_f32, Dims{70}).fill({1});
      for (const size_t token : hidden) call[Call::kMask].set(token, entry);
      EXPECT_TRUE(ignores_tokens(call, hidden));
    }
  }
}

TEST(HiddenKey, ThatLaterQueriesSeeSpoilsOnlyTheirRows) {
  for (const Call::Index i : {Call::kKey, Call::kValue}) {
    const Call call = normal_call({1, 2, 1, 12, 12, 8}, lw_f32, LW_FLAG_CAUSAL);
    const std::vector<Tensor> expected = outputs_of(call);
    stretch_of(call[i], 2, {7, 1}).fill({kNan});
    stretch_of(expected[0], 2, {7, 5}).fill({kNan});
    if (i == Call::kKey) stretch_of(expected[1], 2, {7, 5}).fill({kNan});
    EXPECT_TRUE(writes(call, expected));
  }
}

// Where one head's tokens lie within a larger cache.
struct Placement {
  size_t first, capacity, token_bytes;
  std::function<bool(size_t token)> is_readable;
};

// The tokens of a dense tensor of one head, placed in a cache whose other pages all fault.
class SparseCache {
 public:
  SparseCache(const Tensor& tokens, const Placement& placement)
      : bytes_(placement.capacity * placement.token_bytes),
        pages_(reserve_between_guards(bytes_)),
        format_(tokens.format()),
        layout_({1, 1, placement.capacity, tokens.dims()[3]},
                {0, 0, static_cast<ptrdiff_t>(placement.token_bytes / bytes_of(tokens.type(), 1)), 1}) {
    const size_t length = bytes_of(tokens.type(), tokens.dims()[3]);
    for (size_t token = 0; token < tokens.dims()[2]; token++) {
      if (!placement.is_readable(token)) continue;
      const size_t offset = (placement.first + token) * placement.token_bytes;
      open_pages(pages_ + offset - offset % page_size(), page_size());
      std::memcpy(pages_ + offset, static_cast<const uint8_t*>(tokens.data()) + token * length, length);
    }
  }
  SparseCache(const SparseCache&) = delete;
  SparseCache& operator=(const SparseCache&) = delete;
  ~SparseCache() { unmap_with_guards(pages_, bytes_); }

  lw_tensor tensor() const { return {format_, *layout_.get(), pages_}; }

 private:
  size_t bytes_;
  uint8_t* pages_;
  lw_format format_;
  Layout layout_;
};

testing::AssertionResult reads_only(Call call, const Placement& placement) {
  const std::vector<ExpectedRow> expected = expected_rows(call);
  const SparseCache keys(call[Call::kKey], placement), values(call[Call::kValue], placement);
  call[Call::kKeyCounts] = integers({static_cast<double>(placement.first + call[Call::kKey].dims()[2])});
  Arguments given = call.arguments();
  given.tensors[Call::kKey] = keys.tensor();
  given.tensors[Call::kValue] = values.tensor();
  const auto compute = [&](const Runner& run) {
    for (const Tensor& output : call.outputs) output.fill({kNan});
    return call.run(given, run);
  };
  return on_every_path(compute, [&] { return within_bound(call.outputs, expected); });
}

bool every_token(size_t /*token*/) { return true; }

TEST_P(HiddenKeys, PastTheCountAreNeverRead) {
  for (const lw_datatype cache : kCacheTypes) {
    for (const size_t count : {1, 67}) {
      Call call = normal_call({1, 2, 1, queries_, count, 16}, cache);
      for (size_t i = Call::kKeyScales; cache == lw_s8 && i <= Call::kValueZeroPoints; i++) {
        call.inputs[i] = stretch_of(call.inputs[i], 2, {0, 1});
      }
      EXPECT_TRUE(reads_only(call, {0, 130, page_size(), every_token}));
    }
  }
}

TEST_P(HiddenKeys, InBlocksBeforeTheWindowAreNeverRead) {
  Call call = normal_call({1, 2, 1, queries_, 100, 16}, lw_f32, LW_FLAG_CAUSAL);
  call.params.window = 70;
  EXPECT_TRUE(reads_only(call, {40960, 65536, 64, every_token}));
}

TEST_P(HiddenKeys, InBlocksThatAMaskHidesAreNeverRead) {
  const auto is_in_a_visible_block = [](size_t token) { return token / 64 == 1 || token / 64 == 4; };
  for (const double entry : {0.0, -kInfinity, double{-FLT_MAX}}) {
    Call call = normal_call({1, 2, 1, queries_, 330, 8});
    call[Call::kMask] = Tensor(entry == 0 ? lw_bool : lw_f32, Dims{queries_, 330}).fill({entry});
    for (const size_t first : {70, 300}) stretch_of(call[Call::kMask], 1, {first, 9}).fill({1});
    EXPECT_TRUE(reads_only(call, {0, 330, page_size(), is_in_a_visible_block}));
  }
}

TEST_P(HiddenKeys, MayFillACacheOfMoreThan2To31Elements) {
  if (sizeof(size_t) < 8) GTEST_SKIP() << "needs 64-bit addresses";
  constexpr size_t kSize = 128, kFirst = (size_t{1} << 31) / kSize - 64;  // The window lies across that element.
  Call call = normal_call({1, 1, 1, queries_, 80, kSize}, lw_f16, LW_FLAG_CAUSAL);
  call.params.window = 30;
  EXPECT_TRUE(reads_only(call, {kFirst, kFirst + 1024, kSize * 2, every_token}));
}

}  // namespace
}  // namespace lanewise::test
