#include "test/golden/computation.h"

#include "test/golden/families.h"

namespace lanewise::test {

Computation prepare(const GoldenCase& golden) {
  std::vector<std::string> names;
  std::vector<std::function<Computation(const Field&)>> preparers;
  const auto add = [&](const char* name, auto preparer, auto... variant) {
    names.emplace_back(name);
    preparers.emplace_back([=, &golden](const Field& parameters) { return preparer(golden, parameters, variant...); });
  };
  const auto add_kinds = [&](auto name_of, auto preparer, auto first) {
    for (auto kind = first; name_of(kind) != nullptr; kind = static_cast<decltype(first)>(kind + 1)) {
      add(name_of(kind), preparer, kind);
    }
  };
  add_kinds(lw_unary_name, prepare_unary, lw_unary_convert);
  add_kinds(lw_binary_name, prepare_binary, lw_binary_add);
  add_kinds(lw_reduce_name, prepare_reduction, lw_reduce_sum);
  add("transpose", prepare_copy, Copy::kTranspose);
  add("expand", prepare_copy, Copy::kExpand);
  add("select", prepare_select);
  add("quantize", prepare_quantizer, Direction::kQuantize);
  add("dynamic_quantize", prepare_quantizer, Direction::kDynamic);
  add("dequantize", prepare_quantizer, Direction::kDequantize);
  add("softmax", prepare_softmax, 0U);
  add("log_softmax", prepare_softmax, LW_FLAG_LOG_SOFTMAX);
  add("layer_norm", prepare_norm, lw_norm_layer);
  add("rms_norm", prepare_norm, lw_norm_rms);
  add("attention", prepare_attention);
  return preparers[golden.fields["operator"].choice(names)](golden.fields.section("parameters"));
}

}  // namespace lanewise::test
