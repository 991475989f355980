// Between files and options on one side, and the library's arguments on the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/io/tensor.h"

namespace lanewise::cli {

// Throws the library's own message as an io::Error.
void check(lw_status status);

struct Operand {
  io::Tensor tensor;
  lw_format format;
};

// The format that the options ask for, where `usual` is the type without them. A scale makes 8-bit integers codes.
lw_format resolve_format(const FormatOptions& options, lw_datatype usual);

Operand load_operand(const io::StoredTensor& stored, const FormatOptions& options);

// A .npy file, in the order in which it is stored. S4 and U4 codes become S8 and U8.
Operand read_operand(const FileOptions& file);

bool is_quantized(lw_datatype type);

// F32, F16, BF16, QS8 and QU8: the types of the operators that compute in F32.
bool widens_to_f32(lw_datatype type);

// The command that casts an input, in backquotes, for a message.
std::string convert_command(const FileOptions& file, lw_datatype type);

// Refuses an input that does not widen to F32, and says how to convert it.
void require_widens_to_f32(const FileOptions& file, lw_datatype type);

// The options' output format, for an operator whose result has the type `computed`.
lw_format output_format(const RunOptions& run, lw_datatype first_input, lw_datatype computed);

// The same elements, in row-major order, with another shape.
Operand reshaped(Operand operand, io::Shape dims);

// An axis from 0, given one that may count from the end. Rank 0 counts as 1.
size_t resolve_axis(int axis, const io::Shape& dims);

// An argument of a one-shot call. The operand must outlive it.
class Argument {
 public:
  Argument(const io::Tensor& tensor, lw_format format)
      : tensor_{format, tensor.layout(), const_cast<void*>(tensor.data())} {}
  explicit Argument(const io::Tensor& tensor) : Argument(tensor, {tensor.datatype, 0, 0}) {}
  explicit Argument(const Operand& operand) : Argument(operand.tensor, operand.format) {}
  operator const lw_tensor*() const { return &tensor_; }

 private:
  lw_tensor tensor_;
};

// A row-major tensor for an operator to fill.
class Result {
 public:
  Result(lw::Format format, const io::Shape& dims);

  void* data() const { return memory_.get(); }
  const io::Tensor& tensor() const { return operand_.tensor; }
  io::Tensor tensor_as(const io::Shape& dims) const { return reshaped(operand_, dims).tensor; }
  Argument argument() const { return Argument(operand_); }

 private:
  std::shared_ptr<uint8_t> memory_;
  Operand operand_;
};

// The values of a row-major operand, cast by lw_unary_convert.
io::Tensor cast(const Operand& operand, lw_datatype datatype);

// The dimensions of a shape that the library worked out; throws its message if it could not.
io::Shape shape_of(const std::optional<lw::Layout>& layout);

// The shape to which two broadcast.
io::Shape broadcast(const io::Shape& a, const io::Shape& b);

// The number that is the whole of text, if there is one.
std::optional<double> parse_number(const std::string& text);

}  // namespace lanewise::cli
