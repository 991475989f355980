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

// Refuses an input of any other type, and says how to convert it.
void require_widens_to_f32(const FileOptions& file, lw_datatype type);

// A row-major tensor for an operator to fill.
class Result {
 public:
  Result(lw_datatype datatype, const io::Shape& dims);

  void* data() const { return memory_.get(); }
  const io::Tensor& tensor() const { return tensor_; }

 private:
  std::shared_ptr<uint8_t> memory_;
  io::Tensor tensor_;
};

// The values of a row-major operand, cast by lw_unary_convert.
io::Tensor cast(const Operand& operand, lw_datatype datatype);

// The dimensions of a shape that the library worked out; throws its message if it could not.
io::Shape shape_of(const std::optional<lw::Layout>& layout);

// --output-min and --output-max.
lw::Range output_range(const RunOptions& run);

// Runs an operator that is set up, and writes what it leaves in `result` to the output file.
void run_and_save(lw::Operator& op, const Result& result, const RunOptions& run);

// The number that is the whole of text, if there is one.
std::optional<double> parse_number(const std::string& text);

}  // namespace lanewise::cli
