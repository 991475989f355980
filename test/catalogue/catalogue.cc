#include "test/catalogue/catalogue.h"

#include <cmath>

#include "test/reference/kinds.h"
#include "test/support/family_calls.h"
#include "test/support/graph.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

constexpr lw_datatype kActivations[] = {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_qu8};
constexpr lw_datatype kCodes[] = {lw_s8, lw_u8, lw_s16, lw_qs8, lw_s4, lw_u4, lw_f8e4m3fn};

std::vector<lw_datatype> unpacked_types() {
  std::vector<lw_datatype> types;
  for (int type = lw_f32; type <= lw_f8e5m2; type++) {
    if (type != lw_s4 && type != lw_u4) types.push_back(static_cast<lw_datatype>(type));
  }
  return types;
}

class Catalogue {
 public:
  explicit Catalogue(const VisitCall& visit) : visit_(visit) {}

  void add_unary() {
    for (const lw_unary_kind kind : unary_kinds()) {
      if (kind == lw_unary_convert) continue;
      visit_({lw_unary_name(kind)}, UnaryCall(kind, spread(lw_f32, {4000}, 40), blank(lw_f32, {4000})));
      for (const lw_datatype type : kActivations) {
        for (const lw_datatype to : {type, lw_f16}) visit_({lw_unary_name(kind)}, UnaryCall(kind, of(type), blank(to)));
      }
    }
    const UnaryFunction no_slope(lw_unary_leaky_relu, leaky_relu_params(0));
    visit_({"leaky_relu"}, UnaryCall(no_slope, of(lw_f32), blank(lw_f32)));
    for (const lw_datatype from : unpacked_types()) {
      for (const lw_datatype to : unpacked_types()) {
        UnaryCall call(lw_unary_convert, of(from).permuted({1, 0}), blank(to, {dims_[1], dims_[0]}));
        for (call.flags = 0; call.flags <= LW_FLAG_SATURATE; call.flags += LW_FLAG_SATURATE) visit_({"convert"}, call);
      }
    }
  }

  void add_binary() {
    for (const lw_binary_kind kind : binary_kinds()) {
      for (const lw_datatype a : unpacked_types()) {
        for (const lw_datatype b : {a, lw_f32, lw_f64, lw_s8}) {
          lw_datatype output = lw_bool;
          if (kind < lw_binary_equal && lw_promote_types(a, b, &output) != lw_status_success) output = a;
          const Tensor second = of(b, a == b ? dims_ : Dims{dims_[0], 1});
          for (size_t i = 0; kind == lw_binary_copysign && i < second.size(); i++) {
            if (std::isnan(second.value(i))) second.set(i, 1);  // A NaN's sign is free.
          }
          visit_({lw_binary_name(kind)}, BinaryCall(kind, of(a), second, blank(output)));
        }
      }
    }
    for (const lw_datatype type : unpacked_types()) {
      visit_({"select"}, SelectCall(of(lw_bool), of(type), of(type, {}), blank(type)));
    }
  }

  void add_rows() {
    for (const lw_reduce_kind kind : reduce_kinds()) {
      for (const lw_datatype type : unpacked_types()) {
        for (const lw_datatype to : {type, lw_bool, lw_s64}) {
          for (const Dims& dims : {Dims{dims_[0], 1}, Dims{1, dims_[1]}}) {
            visit_({lw_reduce_name(kind)}, ReduceCall(kind, finite(type), blank(to, dims)));
          }
        }
      }
    }
    for (const lw_datatype type : kActivations) {
      for (const int axis : {0, 1}) {
        visit_({"softmax"}, SoftmaxCall(finite(type), axis, blank(type)));
        visit_({"layer_norm"}, NormCall(lw_norm_layer, finite(type), axis, blank(type)));
        visit_({"rms_norm"}, NormCall(lw_norm_rms, finite(type), axis, blank(lw_f32)));
      }
    }
  }

  void add_attention() {
    using Call = AttentionCall;
    for (const lw_datatype cache : {lw_f32, lw_f16, lw_bf16, lw_s8}) {
      for (const lw_datatype mask : {lw_datatype_undefined, lw_bool, lw_f32, lw_f16, lw_bf16}) {
        for (const size_t queries : {1, 3}) {
          const lw_datatype type = cache == lw_s8 ? lw_f32 : cache;
          const Dims of_query{1, 2, queries, 20}, of_cache{1, 1, 7, 20};
          Call call(finite(type, of_query), finite(cache, of_cache), finite(cache, of_cache), blank(type, of_query));
          call.params.softcap = 20;
          if (mask != lw_datatype_undefined) call[Call::kMask] = finite(mask, {queries, 7});
          if (cache == lw_s8) {
            call[Call::kKeyScales] = call[Call::kValueScales] = blank(lw_f32, {7}).fill({0.05, 0.031});
            call[Call::kValueZeroPoints] = finite(lw_s8, {7});
          }
          visit_({"attention"}, call);
        }
      }
    }
  }

  void add_quantizers() {
    for (const lw_datatype codes : kCodes) {
      for (const lw_datatype zero : {lw_datatype_undefined, codes, lw_s32}) {
        for (const lw_scheme& scheme :
             {lw_scheme{lw_per_tensor, 0, 0, lw_f32, zero}, lw_scheme{lw_per_channel, 1, 0, lw_f32, zero},
              lw_scheme{lw_per_group, 1, 32, lw_f16, zero}}) {
          const Tensor scales = Tensor(scheme.scale_type, scale_dims(scheme, dims_)).fill({0.25, 0.031, 1.7});
          std::optional<Tensor> zero_points;
          if (zero != lw_datatype_undefined)
            zero_points = Tensor(zero, scales.dims()).fill({zero == lw_s32 ? 1e8 : 1, 3});
          const Tensor quantized = Tensor(codes, dims_).fill({1, 5, 0, 7, 2});
          for (const Direction direction : {Direction::kDequantize, Direction::kQuantize, Direction::kDynamic}) {
            const bool is_to_codes = direction != Direction::kDequantize;
            const Operands operands = {is_to_codes ? of(lw_f32) : quantized, scales, zero_points,
                                       is_to_codes ? quantized.blank() : blank(lw_f32)};
            visit_({name_of(direction)}, QuantizerCall({direction, scheme}, operands));
          }
        }
      }
    }
  }

  // The node follows a multiply-add, so that the interpreter runs it.
  void add_fused() {
    const auto add = [&](const char* name, const std::function<Node(Graph&, Node)>& last_node) {
      for (const lw_datatype type : {lw_f32, lw_f16, lw_qs8}) {
        Graph graph = graph_of_inputs(2);
        graph.outputs = {last_node(graph, graph.fma(0, 1, 0))};
        visit_({"fused", name}, FusedCall(graph, {finite(type), finite(lw_f32)}, {blank(type)}));
      }
    };
    for (const lw_unary_kind kind : unary_kinds()) {
      add(lw_unary_name(kind), [=](Graph& graph, Node x) { return graph.unary(kind, x); });
    }
    for (const lw_binary_kind kind : binary_kinds()) {
      add(lw_binary_name(kind), [=](Graph& graph, Node x) { return graph.binary(kind, x, 1); });
    }
    add("multiply", [](Graph& graph, Node x) { return graph.multiply(x, x); });
    add("softmax", [](Graph& graph, Node x) { return graph.softmax(x); });
    add("rms_norm", [](Graph& graph, Node x) { return graph.norm(lw_norm_rms, x); });
    add("max", [](Graph& graph, Node x) { return graph.fma(x, 1, graph.reduce(lw_reduce_max, x)); });
  }

 private:
  static lw_format format_of(lw_datatype type) {
    return type == lw_qs8 || type == lw_qu8 ? lw_format{type, 0.03F, 5} : plain(type);
  }
  Tensor blank(lw_datatype type, const Dims& dims) const { return {format_of(type), dims}; }
  Tensor blank(lw_datatype type) const { return blank(type, dims_); }

  Tensor finite(lw_datatype type, const Dims& dims) {
    const Tensor tensor = blank(type, dims);
    fill_ordinary(random_, tensor);
    return tensor;
  }
  Tensor finite(lw_datatype type) { return finite(type, dims_); }

  // For the floats of a model: either sign, that many binades either side of 1, and some zeros, infinities and NaNs.
  Tensor spread(lw_datatype type, const Dims& dims, double binades) {
    const Tensor tensor = finite(type, dims);
    for (size_t i = 0; type <= lw_bf16 && i < tensor.size(); i++) {
      const double sign = random_.pick({-1.0, 1.0});
      const double size = std::ldexp(random_.uniform(1, 2), static_cast<int>(random_.uniform(-binades, binades)));
      tensor.set(i, sign * (random_.one_in(16) ? random_.pick<double>({0, INFINITY, NAN}) : size));
    }
    return tensor;
  }
  Tensor of(lw_datatype type, const Dims& dims) { return spread(type, dims, 6); }
  Tensor of(lw_datatype type) { return of(type, dims_); }

  const VisitCall& visit_;
  const Dims dims_{3, 75};
  Random random_{1};
};

}  // namespace

void for_each_catalogued_call(const VisitCall& visit) {
  Catalogue catalogue(visit);
  catalogue.add_unary();
  catalogue.add_binary();
  catalogue.add_rows();
  catalogue.add_attention();
  catalogue.add_quantizers();
  catalogue.add_fused();
}

}  // namespace lanewise::test
