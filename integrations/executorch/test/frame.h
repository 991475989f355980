// A kernel's arguments: described as plain values, and laid out as ExecuTorch's interpreter passes them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <executorch/runtime/kernel/operator_registry.h>

namespace lanewise::et::test {

using executorch::aten::ScalarType;
using List = std::vector<int64_t>;

size_t count_of(const List& sizes);

struct TensorSpec {
  ScalarType type;
  List sizes;                  // An output starts with these, and may be resized to no more elements.
  std::vector<double> values;  // In row-major order, repeated as often as needed. An output has none.
  List dim_order = {};         // Row-major if empty.
  bool is_updated = false;     // The kernel changes it in place.

  bool is_output() const { return values.empty(); }
};

using None = std::monostate;
using Indices = std::vector<std::optional<TensorSpec>>;
using Argument =
    std::variant<None, bool, int64_t, double, std::string, List, TensorSpec, std::vector<TensorSpec>, Indices>;
using Arguments = std::vector<Argument>;

std::vector<TensorSpec*> tensors_of(Arguments& arguments);
std::string describe(const Arguments& arguments);

// What a kernel left in an output, or in a tensor that it updates.
struct Result {
  ScalarType type;
  List sizes;
  std::vector<long double> values;  // In row-major order. A double would round an S64.
  bool wrote_past_end;
};

class Frame {
 public:
  explicit Frame(const Arguments& arguments);

  executorch::runtime::Span<executorch::runtime::EValue*> stack() { return {stack_.data(), stack_.size()}; }
  executorch::runtime::Error call(executorch::runtime::OpFunction kernel);
  std::vector<Result> results() const;

 private:
  template <typename T>
  T* keep(T value);
  template <typename Element, typename Items>
  executorch::runtime::EValue boxed_list(const Items& items, Element placeholder);
  executorch::runtime::EValue tensor(const TensorSpec& spec);
  executorch::runtime::EValue value_of(const Argument& argument);

  std::vector<std::shared_ptr<void>> storage_;
  std::vector<executorch::runtime::EValue*> stack_;
  std::vector<std::pair<executorch::aten::Tensor, const std::vector<uint8_t>*>> outputs_;
};

}  // namespace lanewise::et::test
