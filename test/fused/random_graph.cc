#include "test/fused/random_graph.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "test/fused/reference.h"
#include "test/reference/kinds.h"
#include "test/support/operator.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

lw_format random_real_format(Random& random) {
  lw_datatype type = lw_f32;
  if (random.one_in(2)) type = random.one_in(2) ? random.pick(kActivationTypes) : random.pick(kUnpackedTypes);
  return random_format(random, component_type(type));
}

Dims random_input_dims(Random& random, const Dims& dims) {
  if (dims.empty() || random.one_in(2)) return random_broadcast_source(random, dims);
  return random.pick({dims, one_per_row(dims), Dims{dims.back()}});
}

void fill_input(Random& random, const Tensor& input, bool with_special_values) {
  if (with_special_values && random.one_in(3)) return fill_awkward(random, input);
  fill_ordinary(random, input);
  // So few that most rows stay finite.
  for (size_t i = 0; with_special_values && i < std::min<size_t>(input.size() / 8, 2); i++) {
    const size_t position = random.below(input.size());
    input.set(position, random.pick({kNan, kInfinity, -kInfinity, -0.0}));
  }
}

size_t count_values(const Tensor& value, bool (*matches)(float first, float x)) {
  const auto* data = static_cast<const float*>(value.data());
  return std::count_if(data, data + value.size(), [&](float x) { return matches(data[0], x); });
}

// A value that is mostly NaN or infinite, or the same throughout, would hide the errors of the nodes before it.
bool is_telling(const Tensor& value) {
  const size_t finite = count_values(value, [](float, float x) { return std::isfinite(x); });
  const size_t same = count_values(value, [](float first, float x) { return x == first; });
  return 4 * finite >= 3 * value.size() && (value.size() < 4 || same < value.size());
}

// Computes each node as it is drawn, so that one with a dull or unspecified value can be drawn again.
class GraphGrower {
 public:
  GraphGrower(Random& random, const std::vector<Tensor>& inputs) : random_(random), inputs_(inputs) {}

  Graph grow(size_t node_count, size_t output_count) {
    row_node_rarity_ = random_.pick<size_t>({3, 10, 10, 1000});
    // A wide graph first makes many values and only then combines them, so that all are live at once.
    const bool is_wide = random_.one_in(4);
    const size_t first_inputs =
        std::min(inputs_.size() - (inputs_.size() > 2 && random_.one_in(5) ? 1 : 0), node_count);
    while (graph_.nodes.size() < first_inputs) try_to_keep(graph_.input(graph_.nodes.size()), true);
    for (size_t attempts = 0; graph_.nodes.size() < node_count;) {
      const bool must_combine = unread_.size() >= output_count + node_count - graph_.nodes.size();
      reads_only_inputs_ = is_wide && !must_combine ? first_inputs : 0;
      attempts = try_to_keep(must_combine ? combination() : any_node(), attempts >= 4) ? 0 : attempts + 1;
    }
    for (size_t n = 0; n < output_count; n++) {
      const bool takes_unread = n < unread_.size() && (n == 0 || !random_.one_in(8));
      graph_.outputs.push_back(takes_unread ? unread_[unread_.size() - 1 - n] : any_operand());
    }
    return graph_;
  }

  const Dims& dims_of(Node node) const { return values_[node].dims(); }

 private:
  Node any_operand() { return static_cast<Node>(random_.below(values_.size())); }

  Node operand() {
    if (reads_only_inputs_ != 0) return static_cast<Node>(random_.below(reads_only_inputs_));
    return random_.one_in(3) ? any_operand() : random_.one_in(2) ? unread_.back() : random_.pick(unread_);
  }

  lw_binary_kind arithmetic_kind() { return random_.pick({lw_binary_add, lw_binary_subtract, lw_binary_multiply}); }

  // Of two values that no node has read yet.
  Node combination() {
    const Node other = unread_[random_.below(unread_.size() - 1)];
    const lw_binary_kind kind = arithmetic_kind();
    return random_.one_in(2) ? graph_.binary(kind, unread_.back(), other) : graph_.binary(kind, other, unread_.back());
  }

  Node row_node(Node a) {
    const size_t choice = random_.below(4);
    if (choice == 0) {
      const uint32_t flags = random_.pick(
          {0U, 0U, LW_FLAG_LOG_SOFTMAX, LW_FLAG_ZERO_MASKED_ROWS, LW_FLAG_LOG_SOFTMAX | LW_FLAG_ZERO_MASKED_ROWS});
      return graph_.softmax(a, random_.pick({1.0F, 0.3F}), flags);
    }
    if (choice == 1) {
      const lw_norm_kind kind = random_.pick({lw_norm_layer, lw_norm_rms});
      return graph_.norm(kind, a, random_.pick({1e-5F, 1e-12F, 0.0F}));
    }
    // Reshape refuses the least or the greatest of nothing, unless there is no row either.
    const bool is_of_nothing = values_[a].size() == 0 && element_count(one_per_row(dims_of(a))) != 0;
    return graph_.reduce(static_cast<lw_reduce_kind>(random_.below(is_of_nothing ? 2 : 4)), a);
  }

  Node unary_node(Node a) {
    UnaryFunction function(random_.pick(unary_kinds()));
    if (function.params && random_.one_in(3)) {
      // Clamp's and hardsigmoid's two parameters, of which the other kinds read the first.
      function.params = clamp_params(random_.pick({0.0F, -0.5F}), 1.25F);
    }
    return graph_.unary(function, a);
  }

  float constant() {
    if (random_.one_in(2)) return static_cast<float>(random_.normal());
    return random_.pick({0.0F, -0.0F, 1.0F, -1.0F, 2.0F, 0.5F, 0x1p-140F, 3e38F, HUGE_VALF, -HUGE_VALF, std::nanf("")});
  }

  Node any_node() {
    const Node a = operand();
    const Node b = operand();
    const Node c = operand();
    if (random_.one_in(row_node_rarity_)) return row_node(a);
    const size_t choice = random_.below(20);
    if (choice < 1) return graph_.input(random_.below(inputs_.size()));
    if (choice < 3) return graph_.constant(constant());
    if (choice < 4) return graph_.round_to(random_format(random_, random_.pick(kActivationTypes)), a);
    if (choice < 6) return graph_.fma(a, b, c);
    if (choice < 7) return graph_.select(a, b, c);
    if (choice < 12) return unary_node(a);
    return graph_.binary(choice < 16 ? arithmetic_kind() : random_.pick(binary_kinds()), a, b);
  }

  // Evaluates the newest node, and drops it again if it is no good.
  bool try_to_keep(Node index, bool keeps_a_dull_one) {
    const lw_node node = graph_.nodes[index];
    const Tensor value = evaluate(graph_, values_, inputs_);
    const std::vector<Node> operands = operands_of(node);
    const bool reads_a_nans_sign = node.kind == lw_node_binary && node.function == lw_binary_copysign &&
                                   count_values(values_[node.b], [](float, float x) { return std::isnan(x); }) != 0;
    if (reads_a_nans_sign || !(keeps_a_dull_one || operands.empty() || is_telling(value))) {
      graph_.nodes.pop_back();
      return false;
    }
    for (const Node read : operands) unread_.erase(std::remove(unread_.begin(), unread_.end(), read), unread_.end());
    unread_.push_back(index);
    values_.push_back(value);
    return true;
  }

  Random& random_;
  const std::vector<Tensor>& inputs_;
  Graph graph_;
  std::vector<Tensor> values_;
  std::vector<Node> unread_;  // Never empty once there is a node.
  size_t row_node_rarity_ = 1;
  size_t reads_only_inputs_ = 0;  // If not 0, operands come from this many first nodes.
};

FusedCall any_call(Random& random, const Dims& dims, size_t node_count) {
  const bool has_most_tensors = node_count > 20 && random.one_in(3);
  const size_t input_count = 1 + random.below(has_most_tensors ? LW_MAX_GRAPH_TENSORS - 1 : 4);
  const size_t output_count = has_most_tensors ? LW_MAX_GRAPH_TENSORS - input_count : 1 + random.below(3);
  const bool with_special_values = random.one_in(3);
  const bool is_dense = random.one_in(3);
  const bool works_in_place = random.one_in(3);
  const auto place = [&](const Dims& shape, Role role) {
    const lw_format format = random_real_format(random);
    return is_dense ? Tensor(format, shape, random.pick(kGuards)) : random_placement(random, format, shape, role);
  };

  std::vector<Tensor> inputs;
  for (size_t i = 0; i < input_count; i++) {
    const Dims shape = i == 0 ? dims : random_input_dims(random, dims);
    inputs.push_back(place(shape, works_in_place ? Role::kOutput : Role::kInput));
    fill_input(random, inputs.back(), with_special_values);
  }
  GraphGrower grower(random, inputs);
  Graph graph = grower.grow(node_count, output_count);

  std::vector<Tensor> outputs, free_inputs = works_in_place ? inputs : std::vector<Tensor>();
  random.shuffle(free_inputs);
  for (const Node node : graph.outputs) {
    const bool is_per_row = grower.dims_of(node) == one_per_row(grower.dims_of(node)) && !random.one_in(3);
    const Dims shape = is_per_row ? one_per_row(dims) : dims;
    const auto host = std::find_if(free_inputs.begin(), free_inputs.end(),
                                   [&](const Tensor& input) { return input.dims() == shape; });
    outputs.push_back(place(shape, Role::kOutput));
    if (host == free_inputs.end()) continue;
    const bool has_its_size = bits_of(outputs.back().type()) == bits_of(host->type());
    outputs.back() = has_its_size ? host->reinterpreted(outputs.back().format()) : *host;
    free_inputs.erase(host);
  }
  return {std::move(graph), std::move(inputs), std::move(outputs)};
}

bool is_refused_for_narrowing(const FusedCall& call) {
  const Arguments given = call.arguments();
  Operator op;
  if (call.create(given, op.out()) == lw_status_success && call.reshape(given, op) == lw_status_success) return false;
  return std::strstr(lw_last_error(), "lw_node_round_to") != nullptr;
}

}  // namespace

FusedCall random_call(Random& random, const Dims& dims, size_t node_count) {
  for (;;) {
    FusedCall call = any_call(random, dims, node_count);
    if (!is_refused_for_narrowing(call)) return call;
  }
}

}  // namespace lanewise::test
