// Everything that the benchmark measures. docs/performance.md explains the names.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "bench/peer.h"
#include "bench/race.h"

namespace lanewise::bench {

// The size of a cell that names no other: its buffers fit a core's second-level cache.
inline constexpr size_t kElements = 65536;
// So few that the time is the cost of the call.
inline constexpr size_t kCallElements = 64;
inline constexpr const char* kXnnpack = "XNNPACK";

inline constexpr Form kForms[] = {Form::kOperator, Form::kOneShot};
// The first part of the name of a cell of kCallElements.
inline const char* family_of(Form form) { return form == Form::kOperator ? "call" : "one_shot"; }

// One type of each element size.
inline constexpr lw_datatype kMovedTypes[] = {lw_u8, lw_f16, lw_f32, lw_s64};

// Within every type, and so far apart that a wrong element is seldom within the check's margin.
inline double byte_values(double u) { return 255 * u; }

// The mean of f over each row.
template <class F>
std::vector<double> row_means(const Tensor& input, Rows rows, F f) {
  std::vector<double> means(rows.count);
  for (size_t i = 0; i < input.size(); ++i)
    means[i / rows.channels] += f(input[i]) / static_cast<double>(rows.channels);
  return means;
}

struct Cell {
  // `make` allocates the buffers and creates the operators, for the ISA selected at that time.
  Cell(std::initializer_list<std::string> path, std::function<Race()> make) : make_race(std::move(make)) {
    for (const std::string& part : path) name += (name.empty() ? "" : "/") + part;
  }

  std::string name;
  std::function<Race()> make_race;
};

// A job of 80M elements against one of 8M, per element.
inline Cell scaling_cell(const char* type, const char* name, const std::function<Job(size_t elements)>& make_job) {
  constexpr size_t kSmaller = size_t{8} << 20;
  return {{"scaling", type, name, "80M"},
          [make_job] { return Race{make_job(10 * kSmaller), make_job(kSmaller), "8M elements"}; }};
}

// Each is in the file of its name, which starts with that of its family in src/.
void add_attention_cells(std::vector<Cell>& cells);
void add_binary_cells(std::vector<Cell>& cells);
void add_compare_cells(std::vector<Cell>& cells);
void add_fused_cells(std::vector<Cell>& cells);
void add_norm_cells(std::vector<Cell>& cells);
void add_quantize_cells(std::vector<Cell>& cells);
void add_reduce_cells(std::vector<Cell>& cells);
void add_select_cells(std::vector<Cell>& cells);
void add_softmax_cells(std::vector<Cell>& cells);
void add_unary_cells(std::vector<Cell>& cells);
void add_unary_copy_cells(std::vector<Cell>& cells);

// What a kind computes, in double.
double reduce_reference(lw_reduce_kind kind, const std::vector<double>& values);

// `output = kind(input)`, as other families need it for their baselines.
Operator unary_operator(lw_unary_kind kind, Rows rows, const Tensor& input, const Tensor& output, uint32_t flags = 0);

}  // namespace lanewise::bench
