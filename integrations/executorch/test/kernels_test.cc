// Each kernel against the stock one, on seeded random calls.
#include <gtest/gtest.h>

#include <cmath>

#include "integrations/executorch/src/registry.h"
#include "integrations/executorch/test/cases.h"
#include "integrations/executorch/test/stock.h"
#include "test/allocation/heap.h"

namespace lanewise::et::test {
namespace {

constexpr int kCalls = 150;

Draw draw(const Case& subject, int seed) {
  Draw d = {std::mt19937_64(seed), {}, subject.types[seed % subject.types.size()], seed % 4 == 3};
  d.shape.resize(d.between(1, 5));
  for (int64_t& size : d.shape) size = d.between(1, 4);
  if (d.one_in(2)) d.shape[d.random() % d.shape.size()] = d.between(5, 70);
  return d;
}

double epsilon_of(ScalarType type) {
  switch (type) {
    case ScalarType::Double:
      return 0x1p-52;
    case ScalarType::Float:
      return 0x1p-23;
    case ScalarType::Half:
      return 0x1p-10;
    case ScalarType::BFloat16:
      return 0x1p-7;
    default:
      return 0;
  }
}

testing::AssertionResult agree(const Case& subject, const Frame& stock, const Frame& ours) {
  const std::vector<Result> expected = stock.results(), actual = ours.results();
  for (size_t i = 0; i < expected.size(); i++) {
    if (actual[i].wrote_past_end) return testing::AssertionFailure() << "output " << i << " is overrun";
    if (actual[i].sizes != expected[i].sizes) return testing::AssertionFailure() << "output " << i << " is misshapen";
    // Below this, F16's spacing stops shrinking.
    const double least_normal = expected[i].type == ScalarType::Half ? 0x1p-14 : 0x1p-126;
    for (size_t j = 0; j < expected[i].values.size(); j++) {
      const double want = expected[i].values[j], got = actual[i].values[j];
      const double scale = std::abs(want) + subject.cancellation + least_normal;
      const bool near =
          std::isfinite(want) && std::abs(got - want) <= subject.epsilons * epsilon_of(expected[i].type) * scale;
      if (got != want && !near && !(std::isnan(got) && std::isnan(want))) {
        return testing::AssertionFailure() << "output " << i << "[" << j << "] is " << got << ", not " << want;
      }
    }
  }
  return testing::AssertionSuccess();
}

// Changes one type, size or number, which mostly makes the call invalid.
void spoil(Arguments& arguments, Draw& d) {
  Argument& argument = arguments[d.random() % arguments.size()];
  if (auto* flag = std::get_if<bool>(&argument)) {
    *flag = !*flag;
  } else if (auto* integer = std::get_if<int64_t>(&argument)) {
    *integer = d.among<int64_t>({-7, -1, 0, 6, 300, INT64_MIN, INT64_MAX});
  } else if (std::holds_alternative<double>(argument)) {
    argument = d.among<Argument>({1e300, true, None()});
  } else if (auto* text = std::get_if<std::string>(&argument)) {
    *text = "other";
  } else if (auto* list = std::get_if<List>(&argument); list && !list->empty()) {
    list->back() = d.among<int64_t>({-9, -1, 0, 7, list->front()});
    if (d.one_in(4)) list->pop_back();
  } else {
    TensorSpec& tensor = *d.among(tensors_of(arguments));
    if (tensor.sizes.empty() || d.one_in(2)) {
      tensor.type = d.among<ScalarType>({ScalarType::Bool, ScalarType::Long, ScalarType::Double, ScalarType::Float});
    } else if (d.one_in(2)) {
      tensor.sizes.push_back(1);
    } else {
      tensor.sizes[0] = tensor.is_output() ? 1 : tensor.sizes[0] + 1;
    }
  }
}

class EachKernel : public testing::TestWithParam<size_t> {
 protected:
  const Case& subject = cases()[GetParam()];
  const Operator& row = *find_operator(subject.name);

  // Runs Lanewise's kernel whatever the size and, if it takes the call, checks it against the stock kernel's
  // `reference`, which is the same call in row-major order.
  bool taken_rightly(const Arguments& arguments, const Arguments& reference) {
    Frame ours(arguments);
    if (!row.run(ours.stack(), {0})) return false;
    SCOPED_TRACE(describe(arguments));
    Frame stock(reference);
    const Error error = stock.call(stock_kernel(subject.name));
    EXPECT_EQ(error, Error::Ok) << "the stock kernel refuses this call";
    if (error == Error::Ok) {
      EXPECT_TRUE(agree(subject, stock, ours));
    }
    return true;
  }
};

TEST_P(EachKernel, AgreesWithStock) {
  int taken = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    const Arguments arguments = subject.make(d);
    taken += taken_rightly(arguments, arguments);
  }
  EXPECT_GT(taken, kCalls / 2);
}

TEST_P(EachKernel, TakesAnyDimOrder) {
  int taken = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    const Arguments row_major = subject.make(d);
    Arguments permuted = row_major;
    for (TensorSpec* tensor : tensors_of(permuted)) tensor->dim_order = d.permutation(tensor->sizes.size());
    taken += taken_rightly(permuted, row_major);
  }
  EXPECT_GT(taken, kCalls / 8);
}

TEST_P(EachKernel, TakesNothingThatStockRefuses) {
  int declined = 0;
  for (int seed = 0; seed < 2 * kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    d.has_special_values = false;  // A changed type may make them the operands of an undefined cast.
    Arguments arguments = subject.make(d);
    spoil(arguments, d);
    declined += !taken_rightly(arguments, arguments);
  }
  EXPECT_GT(declined, 0);
}

// Large enough for threads, and for the kernels that work in blocks of rows or channels.
TEST_P(EachKernel, RunsLargeTensorsWithoutAllocating) {
  int taken = 0;
  for (int seed = 0; seed < 8 && taken < 2; seed++) {
    Draw d = draw(subject, seed);
    d.shape = {2, 530, 130};
    const Arguments arguments = subject.make(d);
    Frame stock(arguments), ours(arguments);
    bool ran = false;
    const auto heap = lanewise::test::watch_heap([&] { ran = row.run(ours.stack(), {0}); });
    EXPECT_EQ(heap.attempts, 0u);
    if (!ran) continue;
    taken++;
    ASSERT_EQ(stock.call(stock_kernel(subject.name)), Error::Ok);
    // The stock kernels add in one F32 total, whose error grows as the root of the length.
    Case longer = subject;
    if (subject.cancellation > 0 && d.type == ScalarType::Float) longer.epsilons += std::sqrt(count_of(d.shape));
    EXPECT_TRUE(agree(longer, stock, ours)) << describe(arguments);
  }
  EXPECT_GT(taken, 0);
}

INSTANTIATE_TEST_SUITE_P(, EachKernel, testing::Range<size_t>(0, cases().size()), [](const auto& test) {
  std::string name = cases()[test.param].name;
  name.erase(0, name.find("::") + 2);
  std::replace(name.begin(), name.end(), '.', '_');
  return name;
});

}  // namespace
}  // namespace lanewise::et::test
