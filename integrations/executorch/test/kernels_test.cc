// Each kernel against the stock one, on seeded random calls.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include <set>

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
      const auto want = expected[i].values[j], got = actual[i].values[j];
      const auto scale = std::abs(want) + subject.cancellation + least_normal;
      const bool is_flushed_tail = subject.epsilons > 0 && got == 0 && std::abs(want) < 1e-35;
      const bool near =
          is_flushed_tail ||
          (std::isfinite(want) && std::abs(got - want) <= subject.epsilons * epsilon_of(expected[i].type) * scale);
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
      tensor.type = d.among(every_type());
    } else if (d.one_in(2)) {
      tensor.sizes.push_back(1);
    } else {
      tensor.sizes[0] = tensor.is_output() ? 1 : tensor.sizes[0] + 1;
    }
  }
}

// Puts values at the edges of the types' ranges into the main tensors and the real scalars.
void push_to_edges(Arguments& arguments, Draw& d) {
  static const std::vector<double> reals = {NAN,   HUGE_VAL, -HUGE_VAL, 0,      -0.0, 1,    -1,   -0.5,  1e-40,
                                            1e-7,  -20,      90,        -104,   255,  256,  2049, 32768, -32769,
                                            65504, 16777217, 0x1p31,    0x1p63, 1e30, 3e38, -3e38};
  static const std::vector<double> integers = {0,         -1,         127,        -128,  255,      257,
                                               2049,      32767,      -32768,     70000, 16777217, INT32_MAX,
                                               INT32_MIN, 0x1p32 + 1, 0x1p53 + 2, -9e17};
  const int64_t rarity = d.among<int64_t>({1, 3, 20});
  for (Argument& argument : arguments) {
    if (std::holds_alternative<double>(argument) && d.one_in(2)) {
      argument = d.one_in(4) ? Argument(static_cast<int64_t>(d.among(integers))) : d.among(reals);
    } else if (auto* tensor = std::get_if<TensorSpec>(&argument)) {
      for (double& value : tensor->values) {
        if (d.one_in(rarity)) value = d.among(epsilon_of(tensor->type) > 0 ? reals : integers);
      }
    }
  }
}

// Gives some of the tensors of rank 4 another dim order, mostly the one of channels-last.
Arguments permuted(Arguments arguments, Draw& d) {
  const List order = d.one_in(4) ? d.permutation(4) : List{0, 2, 3, 1};
  const bool inputs = !d.one_in(4), outputs = !inputs || !d.one_in(3);
  for (TensorSpec* tensor : tensors_of(arguments)) {
    if (tensor->sizes.size() == 4 && (tensor->is_output() ? outputs : inputs)) tensor->dim_order = order;
  }
  return arguments;
}

// In a process of its own, because the stock softmax writes out of bounds when it misreads channels-last.
bool stock_refuses(const std::string& name, const Arguments& arguments) {
  const pid_t child = fork();
  if (child == 0) _exit(Frame(arguments).call(stock_kernel(name)) == Error::Ok ? 0 : 1);
  int status = 0;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  return WIFEXITED(status) && WEXITSTATUS(status) == 1;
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
      EXPECT_EQ(ours.stack()[arguments.size()]->tag, stock.stack()[arguments.size()]->tag)
          << "in the slot of the result";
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

TEST_P(EachKernel, AgreesWithStockAtTheEdgesOfEachType) {
  // The stock kernels of these overflow or round on the way. values_test.cc holds them to the true values instead.
  for (const char* stem : {"::add.", "::sub.", "::rsub.", "::div.out", "::div.Scalar_out", "glu.", "gelu.",
                           "leaky_relu.", "::sum.", "::mean.", "_norm.", "dequantize_per_channel.", "sdpa"}) {
    if (subject.name.find(stem) != std::string::npos) GTEST_SKIP();
  }
  int taken = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    Arguments arguments = subject.make(d);
    // So do its comparisons of F64 with another tensor's type.
    if (d.type == ScalarType::Double && subject.name.find(".Tensor_out") != std::string::npos &&
        tensors_of(arguments).back()->type == ScalarType::Bool)
      continue;
    push_to_edges(arguments, d);
    taken += taken_rightly(arguments, arguments);
  }
  EXPECT_GT(taken, 0);
}

TEST_P(EachKernel, TakesOnlyDimOrdersThatStockAcceptsAndReadsThemRightly) {
  std::set<List> asked;
  int taken = 0;
  for (int seed = 0; seed < kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    d.shape.resize(4, 2);
    const Arguments row_major = subject.make(d);
    Arguments arguments = permuted(row_major, d);
    List orders;
    for (const TensorSpec* tensor : tensors_of(arguments)) {
      orders.push_back(tensor->sizes.size());
      orders.insert(orders.end(), tensor->dim_order.begin(), tensor->dim_order.end());
    }
    Frame frame(arguments);
    if (!any_tensor(frame.stack(), is_permuted) || !taken_rightly(arguments, row_major)) continue;
    taken++;
    if (asked.insert(orders).second) {
      EXPECT_FALSE(stock_refuses(subject.name, arguments)) << describe(arguments);
    }
  }
  EXPECT_EQ(taken > 0, row.dim_orders != row_major_only);
}

// An app can bind an output onto an input, and a memory plan can put it there.
TEST_P(EachKernel, LeavesAnOutputThatSharesMemoryToStock) {
  for (int seed = 0; seed < 20; seed++) {
    Draw d = draw(subject, seed);
    Arguments arguments = subject.make(d);
    if (tensors_of(arguments).front()->is_output()) GTEST_SKIP() << "it reads no tensor";
    Frame frame(arguments);
    std::vector<Tensor> tensors;
    any_tensor(Stack(frame.stack().data(), arguments.size()), [&](const Tensor& tensor) {
      tensors.push_back(tensor);
      return false;
    });
    const std::vector<TensorSpec*> specs = tensors_of(arguments);
    size_t written = specs.size() - 1;
    while (!specs[written]->is_output() && !specs[written]->is_updated) written--;
    size_t index = d.random() % tensors.size();
    if (index == written || specs[index]->is_output()) index = written == 0 ? 1 : 0;
    const Tensor in = tensors[index];
    auto* bytes = in.mutable_data_ptr<char>();
    const std::string before(bytes, in.nbytes());
    tensors[written].unsafeGetTensorImpl()->set_data(seed % 2 == 0 ? bytes : bytes + in.nbytes() - in.element_size());
    EXPECT_FALSE(row.run(frame.stack(), {0})) << describe(arguments);
    EXPECT_EQ(std::string(bytes, in.nbytes()), before);
  }
}

TEST_P(EachKernel, TakesNothingThatStockRefuses) {
  int declined = 0;
  for (int seed = 0; seed < 2 * kCalls && !HasFailure(); seed++) {
    Draw d = draw(subject, seed);
    d.has_special_values = false;  // A changed type may bring them to an operator whose cases avoid them.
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
