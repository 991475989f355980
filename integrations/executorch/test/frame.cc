#include "integrations/executorch/test/frame.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sstream>

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>

namespace lanewise::et::test {
namespace {

using executorch::aten::Tensor;
using executorch::runtime::EValue;

constexpr uint8_t kUnwritten = 0xA5;
constexpr size_t kGuardBytes = 64;

// Calls `visit` with a value of the type's C++ type.
template <typename Visit>
void with_element_type(ScalarType type, Visit visit) {
  switch (type) {
    case ScalarType::Half:
      return visit(executorch::aten::Half());
    case ScalarType::BFloat16:
      return visit(executorch::aten::BFloat16());
    case ScalarType::Double:
      return visit(double{});
    case ScalarType::Bool:
      return visit(bool{});
    case ScalarType::Char:
      return visit(int8_t{});
    case ScalarType::Byte:
      return visit(uint8_t{});
    case ScalarType::Short:
      return visit(int16_t{});
    case ScalarType::Int:
      return visit(int32_t{});
    case ScalarType::Long:
      return visit(int64_t{});
    default:
      return visit(float{});
  }
}

size_t offset_of(const Tensor& tensor, size_t row_major_index) {
  size_t offset = 0;
  for (size_t i = tensor.dim(); i-- > 0; row_major_index /= tensor.size(i)) {
    offset += row_major_index % tensor.size(i) * tensor.strides()[i];
  }
  return offset;
}

void store(const TensorSpec& spec, const Tensor& tensor) {
  with_element_type(spec.type, [&](auto zero) {
    using Element = decltype(zero);
    auto* data = tensor.mutable_data_ptr<Element>();
    for (size_t i = 0, next = 0, count = tensor.numel(); i < count; i++) {
      const double value = spec.values[next];
      Element& element = data[spec.dim_order.empty() ? i : offset_of(tensor, i)];
      if constexpr (std::is_integral_v<Element>) {
        element = static_cast<Element>(std::abs(value) < 1e18 ? static_cast<int64_t>(value) : 0);
      } else {
        element = static_cast<Element>(value);
      }
      if (++next == spec.values.size()) next = 0;
    }
  });
}

std::ostream& operator<<(std::ostream& out, None /*none*/) { return out << "None"; }

std::ostream& operator<<(std::ostream& out, const TensorSpec& spec);

std::ostream& operator<<(std::ostream& out, const std::optional<TensorSpec>& spec) {
  return spec ? out << *spec : out << None();
}

template <typename Item>
std::ostream& operator<<(std::ostream& out, const std::vector<Item>& list) {
  out << '[';
  for (const Item& item : list) out << (&item == list.data() ? "" : ",") << item;
  return out << ']';
}

std::ostream& operator<<(std::ostream& out, const TensorSpec& spec) {
  out << executorch::runtime::toString(spec.type);
  if (!spec.is_output()) out << spec.sizes;
  return spec.dim_order.empty() ? out : out << " in order " << spec.dim_order;
}

}  // namespace

size_t count_of(const List& sizes) { return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies()); }

std::vector<TensorSpec*> tensors_of(Arguments& arguments) {
  std::vector<TensorSpec*> tensors;
  for (Argument& argument : arguments) {
    if (auto* one = std::get_if<TensorSpec>(&argument)) tensors.push_back(one);
    if (auto* many = std::get_if<std::vector<TensorSpec>>(&argument)) {
      for (TensorSpec& item : *many) tensors.push_back(&item);
    }
    if (auto* indices = std::get_if<Indices>(&argument)) {
      for (auto& index : *indices) {
        if (index) tensors.push_back(&*index);
      }
    }
  }
  return tensors;
}

std::string describe(const Arguments& arguments) {
  std::ostringstream out;
  out << std::boolalpha << std::showpoint;
  for (const Argument& argument : arguments) {
    std::visit([&](const auto& value) { out << (&argument == arguments.data() ? "" : ", ") << value; }, argument);
  }
  return out.str();
}

template <typename T>
T* Frame::keep(T value) {
  storage_.push_back(std::make_shared<T>(std::move(value)));
  return static_cast<T*>(storage_.back().get());
}

template <typename Element, typename Items>
EValue Frame::boxed_list(const Items& items, Element placeholder) {
  // ExecuTorch refuses null pointers even in an empty list, so both arrays have a spare slot.
  auto* boxed = keep(std::vector<EValue*>(items.size() + 1));
  auto* unboxed = keep(std::vector<Element>(items.size() + 1, placeholder));
  for (size_t i = 0; i < items.size(); i++) (*boxed)[i] = keep(value_of(items[i]));
  return keep(executorch::runtime::BoxedEvalueList<Element>(boxed->data(), unboxed->data(), items.size()));
}

EValue Frame::tensor(const TensorSpec& spec) {
  const size_t rank = spec.sizes.size();
  auto* sizes = keep(std::vector<int32_t>(spec.sizes.begin(), spec.sizes.end()));
  auto* strides = keep(std::vector<int32_t>(rank));
  auto* order = keep(std::vector<uint8_t>(rank));
  for (size_t i = 0; i < rank; i++) (*order)[i] = spec.dim_order.empty() ? i : spec.dim_order[i];
  executorch::runtime::dim_order_to_stride_nocheck(sizes->data(), order->data(), rank, strides->data());
  const size_t size = count_of(spec.sizes) * executorch::runtime::elementSize(spec.type);
  auto* bytes = keep(std::vector<uint8_t>(size + kGuardBytes, kUnwritten));
  const Tensor result(
      keep(executorch::aten::TensorImpl(spec.type, rank, sizes->data(), bytes->data(), order->data(), strides->data(),
                                        executorch::runtime::TensorShapeDynamism::DYNAMIC_BOUND)));
  if (spec.is_output() || spec.is_updated) outputs_.emplace_back(result, bytes);
  if (!spec.is_output()) store(spec, result);
  return result;
}

EValue Frame::value_of(const Argument& argument) {
  if (const auto* flag = std::get_if<bool>(&argument)) return *flag;
  if (const auto* integer = std::get_if<int64_t>(&argument)) return *integer;
  if (const auto* real = std::get_if<double>(&argument)) return *real;
  if (const auto* spec = std::get_if<TensorSpec>(&argument)) return tensor(*spec);
  if (const auto* list = std::get_if<List>(&argument)) return boxed_list(*list, int64_t{0});
  if (const auto* specs = std::get_if<std::vector<TensorSpec>>(&argument)) return boxed_list(*specs, Tensor(nullptr));
  if (const auto* indices = std::get_if<Indices>(&argument)) {
    Arguments items;
    for (const auto& index : *indices) items.push_back(index ? Argument(*index) : None());
    return boxed_list(items, std::optional<Tensor>());
  }
  if (const auto* text = std::get_if<std::string>(&argument)) {
    return keep(executorch::aten::ArrayRef<char>(keep(*text)->data(), text->size()));
  }
  return {};
}

Frame::Frame(const Arguments& arguments) {
  for (const Argument& argument : arguments) stack_.push_back(keep(value_of(argument)));
  stack_.push_back(keep(*stack_.back()));  // The slot of the result.
}

executorch::runtime::Error Frame::call(executorch::runtime::OpFunction kernel) {
  static std::vector<uint8_t> scratch(16 << 20);  // The stock attention logs an error unless it is given some.
  executorch::runtime::MemoryAllocator allocator(scratch.size(), scratch.data());
  executorch::runtime::KernelRuntimeContext context(/*event_tracer=*/nullptr, &allocator);
  kernel(context, stack());
  return context.failure_state();
}

std::vector<Result> Frame::results() const {
  std::vector<Result> results;
  for (const auto& output : outputs_) {
    const Tensor& tensor = output.first;
    const bool stray = std::any_of(output.second->begin() + tensor.nbytes(), output.second->end(),
                                   [](uint8_t byte) { return byte != kUnwritten; });
    Result& result = results.emplace_back(
        Result{tensor.scalar_type(), List(tensor.sizes().begin(), tensor.sizes().end()), {}, stray});
    with_element_type(result.type, [&](auto zero) {
      // A bool is read as a byte, to show one that is neither 0 nor 1.
      using Element = std::conditional_t<std::is_same_v<decltype(zero), bool>, uint8_t, decltype(zero)>;
      for (ssize_t i = 0; i < tensor.numel(); i++) {
        result.values.push_back(static_cast<long double>(tensor.const_data_ptr<Element>()[offset_of(tensor, i)]));
      }
    });
  }
  return results;
}

}  // namespace lanewise::et::test
