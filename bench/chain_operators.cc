#include "bench/chain_operators.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "test/reference/unary.h"

namespace lanewise::bench {
namespace {

template <class Create, class... Arguments>
auto bound_create(Create* create, Arguments... arguments) {
  return [call = in_use(create), arguments...](lw_operator_t* op_out) { return call(arguments..., op_out); };
}

template <class Step, class... Arguments>
auto bound_step(Step* step, const Arguments&... arguments) {
  return [call = in_use(step), arguments...](lw_operator_t op) { return call(op, to_c(arguments)...); };
}

// A Port as an argument of a setup.
struct Data {
  std::optional<Port> port;
  operator void*() const { return port ? port->data() : nullptr; }
};

class Separator {
 public:
  explicit Separator(const Chain& chain)
      : chain_(chain),
        graph_(chain.graph.get()),
        shapes_(chain.node_shapes()),
        end_(chain.quantized_node ? *chain.quantized_node + 1 : graph_.node_count),
        places_(end_),
        last_reader_(end_) {
    for (uint32_t i = 0; i < end_; ++i) {
      for (const uint32_t operand : operands_of(graph_.nodes[i])) last_reader_[operand] = i;
    }
    // An output that no node has yet been stored in can hold intermediates. The first output may be done early.
    const Port& last = chain.outputs.back();
    if (!last.half && last.tensor.format().datatype == chain.between) scratch_.push_back({last, {}});
  }

  std::vector<Recipe> recipes() {
    std::vector<Recipe> result;
    for (uint32_t i = 0; i < end_; ++i) {
      const lw_node& node = graph_.nodes[i];
      if (node.kind == lw_node_input) {
        places_[i] = chain_.inputs[node.function];
      } else if (node.kind == lw_node_constant) {
        places_[i] = Port{Tensor(format_of(chain_.between), 1), {{1}}};
        places_[i]->tensor.set(0, node.params.constant);
      } else if (node.kind == lw_node_norm) {
        result.push_back(norm(i));
        ++i;
      } else {
        result.push_back(recipe_of(node, place(i)));
      }
    }
    if (chain_.quantized_node) result.push_back(dynamic_quantize(at(*chain_.quantized_node)));
    return result;
  }

 private:
  struct Scratch {
    Port port;
    std::optional<uint32_t> holder;
  };

  [[nodiscard]] const Port& at(uint32_t node) const { return places_[node].value(); }

  // Chooses where a node's result goes.
  const Port& place(uint32_t node) {
    for (size_t i = 0; i < graph_.output_count; ++i) {
      if (graph_.outputs[i] == node) return places_[node].emplace(chain_.outputs[i]);
    }
    const Shape& shape = shapes_[node];
    auto scratch = std::find_if(scratch_.begin(), scratch_.end(), [&](const Scratch& candidate) {
      return candidate.port.whole.dims == shape.dims && (!candidate.holder || last_reader_[*candidate.holder] <= node);
    });
    if (scratch == scratch_.end()) {
      scratch = scratch_.insert(scratch, {{Tensor(format_of(chain_.between), shape.elements()), shape}, {}});
    }
    scratch->holder = node;
    return places_[node].emplace(scratch->port);
  }

  [[nodiscard]] Recipe recipe_of(const lw_node& node, const Port& y) const {
    const Port& a = at(node.a);
    const lw_format from = a.tensor.format();
    const lw_format to = y.tensor.format();
    switch (node.kind) {
      case lw_node_unary: {
        const auto kind = static_cast<lw_unary_kind>(node.function);
        const auto create = [=, call = in_use(lw_create_unary_nd), params = node.params.unary,
                             takes_params = test::UnaryFunction(kind).params.has_value()](lw_operator_t* op_out) {
          return call(kind, takes_params ? &params : nullptr, from, to, nullptr, 0, op_out);
        };
        return {create, bound_step(lw_reshape_unary_nd, a.shape(), y.shape()),
                bound_step(lw_setup_unary_nd, Data{a}, Data{y})};
      }
      case lw_node_binary: {
        const Port& b = at(node.b);
        return {bound_create(lw_create_binary_nd, static_cast<lw_binary_kind>(node.function), nullptr, from,
                             b.tensor.format(), to, nullptr, 0U),
                bound_step(lw_reshape_binary_nd, a.shape(), b.shape(), y.shape()),
                bound_step(lw_setup_binary_nd, Data{a}, Data{b}, Data{y})};
      }
      case lw_node_reduce:
        return {bound_create(lw_create_reduce_nd, static_cast<lw_reduce_kind>(node.function), from, to, 0U),
                bound_step(lw_reshape_reduce_nd, a.shape(), y.shape()),
                bound_step(lw_setup_reduce_nd, Data{a}, Data{y})};
      case lw_node_softmax:
        return {bound_create(lw_create_softmax_nd, from, to, node.params.input_multiplier, 0U),
                bound_step(lw_reshape_softmax_nd, a.shape(), -1, y.shape()),
                bound_step(lw_setup_softmax_nd, Data{a}, Data{y})};
      default:
        throw std::runtime_error("the benchmark has no operator for node kind " + std::to_string(node.kind));
    }
  }

  // The benchmark's chains follow each norm at once with a multiply by its weight, or an fma with its bias too.
  Recipe norm(uint32_t index) {
    const lw_node& node = graph_.nodes[index];
    const lw_node& affine = graph_.nodes[index + 1];
    const Port& x = at(node.a);
    const Port& weight = at(affine.b);
    const Data bias = {affine.kind == lw_node_fma ? places_[affine.c] : std::nullopt};
    const Port& y = place(index + 1);
    return {bound_create(lw_create_norm_nd, static_cast<lw_norm_kind>(node.function), x.tensor.format(),
                         weight.tensor.format().datatype, y.tensor.format(), node.params.epsilon, 0U),
            bound_step(lw_reshape_norm_nd, x.shape(), -1, y.shape()),
            bound_step(lw_setup_norm_nd, Data{x}, Data{weight}, bias, Data{y}, nullptr, nullptr)};
  }

  [[nodiscard]] Recipe dynamic_quantize(const Port& x) const {
    static constexpr lw_scheme kPerToken = {lw_per_token, -1, 0, lw_f32, lw_datatype_undefined};
    return {
        bound_create(lw_create_dynamic_quantize_nd, x.tensor.format().datatype, lw_s8, &kPerToken, lw_convention_onnx,
                     nullptr, 0U),
        bound_step(lw_reshape_dynamic_quantize_nd, x.shape(), nullptr, x.shape()),
        bound_step(lw_setup_dynamic_quantize_nd, Data{x}, Data{chain_.outputs[1]}, nullptr, Data{chain_.outputs[0]})};
  }

  const Chain& chain_;
  lw_graph graph_;
  std::vector<Shape> shapes_;
  size_t end_;
  std::vector<std::optional<Port>> places_;
  std::vector<uint32_t> last_reader_;
  std::vector<Scratch> scratch_;
};

// The arrays that the fused operator's steps take, for its inputs or for its outputs.
struct PortArrays {
  explicit PortArrays(std::vector<Port> of) : ports(std::move(of)) {
    for (const Port& port : ports) {
      shapes.push_back(port.shape());
      data.push_back(port.data());
    }
    for (const Shape& shape : shapes) layouts.push_back(shape.layout());
  }

  std::vector<Port> ports;
  std::vector<Shape> shapes;
  std::vector<lw_layout> layouts;
  std::vector<void*> data;
};

}  // namespace

std::vector<Recipe> fused_recipe(const Chain& chain) {
  const auto inputs = std::make_shared<PortArrays>(chain.inputs);
  const auto outputs = std::make_shared<PortArrays>(chain.outputs);
  return {{[call = in_use(lw_create_fused_nd), graph = chain.graph](lw_operator_t* op_out) {
             const lw_graph nodes = graph.get();
             return call(&nodes, graph.input_formats(), graph.output_formats(), 0, op_out);
           },
           [=, call = in_use(lw_reshape_fused_nd)](lw_operator_t op) {
             return call(op, inputs->layouts.data(), outputs->layouts.data());
           },
           [=, call = in_use(lw_setup_fused_nd)](lw_operator_t op) {
             return call(op, inputs->data.data(), outputs->data.data());
           }}};
}

std::vector<Recipe> separate_recipes(const Chain& chain) { return Separator(chain).recipes(); }

Run run_of(const std::vector<Recipe>& recipes) {
  std::vector<Operator> operators;
  for (const Recipe& recipe : recipes) {
    const Operator& op = operators.emplace_back(recipe.create);
    op.step(recipe.reshape);
    op.step(recipe.setup);
  }
  // The recipes own the tensors between the operators.
  return [operators, recipes] {
    for (const Operator& op : operators) op();
  };
}

Run planning_of(const std::vector<Recipe>& recipes) {
  return [recipes, destroy = in_use(lw_delete_operator)] {
    for (const Recipe& recipe : recipes) {
      lw_operator_t op = nullptr;
      check(recipe.create(&op));
      const lw_status status = recipe.reshape(op);
      destroy(op);
      check(status);
    }
  };
}

}  // namespace lanewise::bench
