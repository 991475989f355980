// Runs the operators that take rows of channels (unary, softmax, the norms) on guarded, strided buffers.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "test/reference/codec.h"
#include "test/support/guarded_buffer.h"
#include "test/support/operator.h"

namespace lanewise::test {

using Bytes = std::vector<uint8_t>;

inline constexpr lw_format kF32 = plain(lw_f32), kF16 = plain(lw_f16), kBf16 = plain(lw_bf16);
inline constexpr lw_format kFloatFormats[] = {kF32, kF16, kBf16};
// The quantized two span about +-9, with scales that are not powers of two.
inline constexpr lw_format kNcFormats[] = {kF32, kF16, kBf16, {lw_qs8, 0.07F, -5}, {lw_qu8, 0.0613F, 141}};

inline size_t count_of(lw_format format, const Bytes& bytes) { return bytes.size() / bytes_of(format.datatype, 1); }

// A reshape call's arguments.
struct Shape {
  size_t batch_size, channels, input_stride, output_stride;
};

// Where a tensor's rows lie. No result may depend on any of this but batch_size.
struct Placement {
  size_t batch_size = 1;
  size_t input_gap = 0, output_gap = 0;  // Elements between rows.
  Guard guard = Guard::kAfter;
  bool in_place = false;  // Needs equal gaps and element sizes.
};

using Compute = std::function<lw_status(const Shape& shape, const void* input, void* output)>;

// Lays out dense input rows, has them computed, and returns dense output rows. Throws std::runtime_error if the
// library refuses, or writes to the input or a gap.
Bytes run_placed(lw_format input_format, lw_format output_format, const Bytes& input, const Placement& placement,
                 const Compute& compute);

using Runner = std::function<lw_status(lw_operator_t op)>;
inline lw_status on_this_thread(lw_operator_t op) { return lw_run_operator(op, nullptr); }

// The arguments of one family's create call.
class NcOperation {
 public:
  NcOperation(lw_format input_format, lw_format output_format) : input(input_format), output(output_format) {}
  virtual ~NcOperation() = default;

  virtual lw_status create(lw_operator_t* op_out) const = 0;
  virtual lw_status reshape(lw_operator_t op, const Shape& shape) const = 0;
  virtual lw_status setup(lw_operator_t op, const void* input_data, void* output_data) const = 0;
  virtual std::string name() const = 0;

  Operator make() const;
  Bytes run(lw_operator_t op, const Bytes& data, const Placement& placement = {},
            const Runner& runner = on_this_thread) const;
  Bytes run(const Bytes& data, const Placement& placement = {}) const { return run(make(), data, placement); }

  // Compares two outputs for the same data. A failure names the operation, the element and its input.
  testing::AssertionResult same_outputs(const Bytes& data, const Bytes& expected, const Bytes& actual) const;

  lw_format input, output;
};

// Each of these computes the data in several ways, and expects the bits of a plain run on the current ISA.
// Strided, in place, and against either guard page, by one operator reshaped each time.
testing::AssertionResult same_in_every_placement(const NcOperation& operation, const Bytes& data, size_t batch_size);
// On a pool and on an executor.
testing::AssertionResult same_on_threads(const NcOperation& operation, const Bytes& data, const Placement& placement);
// Created and run in each unusual floating-point mode, which must survive.
testing::AssertionResult same_in_every_float_mode(const NcOperation& operation, const Bytes& data, size_t batch_size);

}  // namespace lanewise::test
