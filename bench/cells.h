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
inline constexpr const char* kXnnpack = "XNNPACK";

struct Cell {
  // `make` allocates the buffers and creates the operators, for the ISA selected at that time.
  Cell(std::initializer_list<std::string> path, std::function<Race()> make) : make_race(std::move(make)) {
    for (const std::string& part : path) name += (name.empty() ? "" : "/") + part;
  }

  std::string name;
  std::function<Race()> make_race;
};

void add_unary_cells(std::vector<Cell>& cells);
void add_quantize_cells(std::vector<Cell>& cells);
void add_binary_cells(std::vector<Cell>& cells);
void add_row_cells(std::vector<Cell>& cells);
void add_compare_cells(std::vector<Cell>& cells);

// `output = kind(input)`, as other families need it for their baselines.
Operator unary_operator(lw_unary_kind kind, Rows rows, const Tensor& input, const Tensor& output, uint32_t flags = 0);

}  // namespace lanewise::bench
