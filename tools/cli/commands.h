// The subcommands, and their options once parsed. Only main.cc knows how they are spelled on a command line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise.hpp"
#include "tools/io/tensor.h"

namespace lanewise::cli {

// As for diff.
enum ExitStatus { kSuccess = 0, kDifferent = 1, kTrouble = 2 };

// --<role>-type, --<role>-scale and --<role>-zero-point.
struct FormatOptions {
  std::string role;
  lw_datatype type = lw_datatype_undefined;
  std::optional<float> scale = std::nullopt;
  std::optional<int32_t> zero_point = std::nullopt;
};

struct FileOptions {
  std::string path;
  FormatOptions format;
};

// What every operator takes.
struct RunOptions {
  FileOptions input = {"", {"input"}};
  FileOptions output = {"", {"output"}};
  std::optional<double> output_min, output_max;
  uint32_t flags = 0;
  size_t threads = 0;
};

struct BinaryOptions {
  FileOptions a = {"", {"a"}};
  FileOptions b = {"", {"b"}};
  std::optional<std::string> alpha;
};

struct SelectOptions {
  FileOptions condition = {"", {"condition"}};
  FileOptions a = {"", {"a"}};
  FileOptions b = {"", {"b"}};
};

struct ReduceOptions {
  std::vector<int> axes;  // None means all.
  bool keep_dims = false;
};

struct SoftmaxOptions {
  int axis = -1;
  float multiplier = 1;
};

struct NormOptions {
  int axis = -1;
  std::optional<std::string> weight, bias;
  std::optional<std::string> mean_out, inverse_deviation_out;
  float epsilon = 1e-5F;
};

// The keys or the values. An S8 cache's scale and zero point are each a number or a file.
struct CacheOptions {
  FileOptions file;
  std::optional<std::string> scale = std::nullopt, zero_point = std::nullopt;
};

struct AttentionOptions {
  FileOptions query = {"", {"query"}};
  CacheOptions key = {{"", {"key"}}};
  CacheOptions value = {{"", {"value"}}};
  std::optional<std::string> mask;
  lw_datatype mask_type = lw_datatype_undefined;
  std::optional<float> scale;
  float softcap = 0;
  size_t window = 0;
  std::optional<std::string> key_counts, positions, sinks;  // Each a number or a file.
  std::optional<std::string> log_sums_out;
};

struct QuantizeOptions {
  lw_policy policy = lw_per_tensor;
  std::optional<int> axis;
  size_t group_size = 0;
  lw_convention convention = lw_convention_onnx;
  lw_datatype scale_type = lw_f32;
  // A number or a file to read; for dynamic quantize, a file to write.
  std::string scale;
  std::optional<std::string> zero_point;
};

struct CompareOptions {
  FileOptions golden = {"", {"golden"}};
  FileOptions actual = {"", {"actual"}};
  lw_datatype raw_type = lw_datatype_undefined;
  std::optional<io::Shape> raw_shape;
  std::optional<double> atol, rtol, ulps;
  std::optional<std::string> order;
  bool exact = false;
  bool json = false;
  size_t shown_differences = 5;
  size_t threads = 0;
};

// What the library says of a binary kind, when it is asked to create one.
bool gives_bool(lw_binary_kind kind);
bool takes_alpha(lw_binary_kind kind);

// All of these throw io::Error on trouble, and then leave no output file.
void print_info();
void run_unary(const lw::Function& function, const RunOptions& run);
void run_binary(lw_binary_kind kind, const BinaryOptions& options, const RunOptions& run);
void run_select(const SelectOptions& options, const RunOptions& run);
void run_reduce(lw_reduce_kind kind, const ReduceOptions& options, const RunOptions& run);
void run_softmax(const SoftmaxOptions& options, const RunOptions& run);
void run_norm(lw_norm_kind kind, const NormOptions& options, const RunOptions& run);
void run_attention(const AttentionOptions& options, const RunOptions& run);
void run_quantize(const QuantizeOptions& options, const RunOptions& run);
void run_dequantize(const QuantizeOptions& options, const RunOptions& run);
void run_dynamic_quantize(const QuantizeOptions& options, const RunOptions& run);
ExitStatus compare(const CompareOptions& options);

}  // namespace lanewise::cli
