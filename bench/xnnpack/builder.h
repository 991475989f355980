// What every subgraph of XNNPACK needs: values, the tensors that they stand for, and a runtime.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "bench/peer.h"
#include "bench/xnnpack/bridge.h"

namespace lanewise::bench::peer {

class Builder {
 public:
  // `between` is the format of constants, and of the values that nodes hand to each other.
  explicit Builder(lw_format between) : between_(between) {
    xnn_subgraph_t subgraph = nullptr;
    xnnpack::check(xnn_create_subgraph(LW_MAX_GRAPH_TENSORS, 0, &subgraph));
    subgraph_.reset(subgraph, xnn_delete_subgraph);
  }

  [[nodiscard]] xnn_subgraph_t subgraph() const { return subgraph_.get(); }

  uint32_t value(const Shape& shape) { return define_value(between_, shape, nullptr, XNN_INVALID_VALUE_ID, 0); }

  uint32_t constant(float number) {
    const Tensor tensor(between_, 1);
    tensor.set(0, number);
    return constant(tensor, {});
  }

  uint32_t constant(const Tensor& tensor, const Shape& shape) {
    constants_.push_back(tensor);
    return define_value(between_, shape, tensor.data(), XNN_INVALID_VALUE_ID, 0);
  }

  // A tensor has one external value, however often it is named.
  uint32_t external(const Tensor& tensor, const Shape& shape, uint32_t flags) {
    for (const xnn_external_value& known : externals_) {
      if (known.data == tensor.data()) return known.id;
    }
    const auto id = static_cast<uint32_t>(externals_.size());
    externals_.push_back({id, tensor.data()});
    return define_value(tensor.format(), shape, nullptr, id, flags);
  }

  // XNNPACK's operators do not mix types, so an input of another type is converted.
  uint32_t input(const Tensor& tensor, const Shape& shape) {
    const uint32_t stored = external(tensor, shape, XNN_VALUE_FLAG_EXTERNAL_INPUT);
    if (tensor.format().datatype == between_.datatype) return stored;
    const uint32_t id = value(shape);
    xnnpack::check(xnn_define_unary(subgraph(), xnn_unary_convert, nullptr, stored, id, 0));
    return id;
  }

  uint32_t binary(xnn_binary_operator type, uint32_t a, uint32_t b, const Shape& shape) {
    const uint32_t id = value(shape);
    xnnpack::check(xnn_define_binary(subgraph(), type, nullptr, a, b, id, 0));
    return id;
  }

  // Empty if XNNPACK cannot run the subgraph.
  Run runtime() {
    xnn_runtime_t created = nullptr;
    if (xnn_create_runtime_v2(subgraph(), nullptr, 0, &created) != xnn_status_success) return {};
    const std::shared_ptr<xnn_runtime> owner(created, xnn_delete_runtime);
    xnnpack::check(xnn_reshape_runtime(created));
    xnnpack::check(xnn_setup_runtime_v2(created, externals_.size(), externals_.data()));
    return [owner, constants = constants_] { xnnpack::check(xnn_invoke_runtime(owner.get())); };
  }

 private:
  uint32_t define_value(lw_format format, const Shape& shape, const void* data, uint32_t external_id, uint32_t flags) {
    uint32_t id = 0;
    const xnn_datatype type = xnnpack::datatype_of(format);
    const std::vector<size_t>& dims = shape.dims;
    xnnpack::check(
        format.scale == 0
            ? xnn_define_tensor_value(subgraph(), type, dims.size(), dims.data(), data, external_id, flags, &id)
            : xnn_define_quantized_tensor_value(subgraph(), type, format.zero_point, format.scale, dims.size(),
                                                dims.data(), data, external_id, flags, &id));
    return id;
  }

  lw_format between_;
  std::shared_ptr<xnn_subgraph> subgraph_;
  std::vector<xnn_external_value> externals_;
  std::vector<Tensor> constants_;
};

}  // namespace lanewise::bench::peer
