// Each family's NdCall. An empty tensor has NULL data, so it also stands for an optional pointer that is left out.
#pragma once

#include <lanewise.h>

#include <optional>
#include <string>

#include "test/reference/unary.h"
#include "test/support/nd_call.h"
#include "test/support/quantizer.h"

namespace lanewise::test {

inline Tensor no_tensor(lw_datatype type = lw_f32) { return {type, Dims{0}}; }

class UnaryCall : public NdCall {
 public:
  UnaryCall(const UnaryFunction& unary_function, const Tensor& input, const Tensor& output);
  UnaryCall(lw_unary_kind kind, const Tensor& input, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  std::string parameters() const override;

  UnaryFunction function;
  std::optional<lw_range> range;
};

class BinaryCall : public NdCall {
 public:
  BinaryCall(lw_binary_kind binary_kind, const Tensor& a, const Tensor& b, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override;
  std::string parameters() const override;

  lw_binary_kind kind;
  std::optional<lw_scalar> alpha;
  std::optional<lw_range> range;
};

class SelectCall : public NdCall {
 public:
  SelectCall(const Tensor& condition, const Tensor& a, const Tensor& b, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override;
};

class ReduceCall : public NdCall {
 public:
  ReduceCall(lw_reduce_kind reduce_kind, const Tensor& input, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  std::string parameters() const override;

  lw_reduce_kind kind;
};

class SoftmaxCall : public NdCall {
 public:
  SoftmaxCall(const Tensor& input, int row_axis, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  std::string parameters() const override;

  int axis;
  float multiplier = 1;
};

class NormCall : public NdCall {
 public:
  // Positions in `inputs`, and in `outputs`. These start out empty, and the weight's type is weight_type.
  static constexpr size_t kWeight = 1, kBias = 2;
  static constexpr size_t kMean = 1, kInverseDeviation = 2;

  NormCall(lw_norm_kind norm_kind, const Tensor& input, int first_axis, const Tensor& output);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override;
  std::string parameters() const override;

  lw_norm_kind kind;
  int axis;
  float epsilon = 1e-5F;
};

class AttentionCall : public NdCall {
 public:
  // Positions among the arguments. All from the mask to the sinks start out absent, as do the log sums.
  enum Index : uint8_t {
    kQuery,
    kKey,
    kValue,
    kMask,
    kKeyScales,  // Its layout is passed for all four arrays of an S8 cache.
    kValueScales,
    kKeyZeroPoints,
    kValueZeroPoints,
    kKeyCounts,
    kPositions,
    kSinks,
    kOutput,
    kLogSums
  };

  AttentionCall(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& output);

  Tensor& operator[](Index i) { return i < kOutput ? inputs[i] : outputs[i - kOutput]; }
  const Tensor& operator[](Index i) const { return i < kOutput ? inputs[i] : outputs[i - kOutput]; }
  // Only the shape of no_tensor() means absent: a mask over no keys is empty too, but has more axes.
  bool has(Index i) const { return (*this)[i].dims().size() != 1 || (*this)[i].size() != 0; }

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override;
  std::string parameters() const override;

  lw_attention_params params{0.25F, 0, 0};

 private:
  static lw_attention_extras extras_of(const Arguments& given);
};

// The tensors are the input, the scales, the zero points and the output. Dynamic quantize has three outputs.
class QuantizerCall : public NdCall {
 public:
  QuantizerCall(const Quantizer& call_quantizer, const Operands& operands);

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override;
  std::string parameters() const override;

  Quantizer quantizer;
};

}  // namespace lanewise::test
