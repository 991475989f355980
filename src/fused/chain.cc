#include "src/fused/chain.h"

#include <algorithm>

namespace lanewise {
namespace {

// What the result of `inner` may become together with its reader, `outer`. Only a difference cares which of its
// arguments that result is, and takes it as the second.
constexpr struct {
  lw_binary_kind inner, outer;
  Ternary merged;
} kPairs[] = {{lw_binary_multiply, lw_binary_add, Ternary::kProductPlus},
              {lw_binary_multiply, lw_binary_subtract, Ternary::kMinusProduct},
              {lw_binary_multiply, lw_binary_multiply, Ternary::kProductTimes},
              {lw_binary_add, lw_binary_add, Ternary::kSumPlus},
              {lw_binary_add, lw_binary_multiply, Ternary::kSumTimes}};

}  // namespace

Chain::Argument Chain::add_input(Value value, bool is_uniform, bool prefetches) {
  size_t index = 0;
  while (index < input_count && inputs[index].value.id != value.id) ++index;
  if (index == input_count) inputs[input_count++] = {value, is_uniform ? kUniform : value.type, prefetches};
  return {static_cast<uint8_t>(index), false};
}

Chain::Argument Chain::add_link(Kind kind, int function, std::initializer_list<Argument> arguments) {
  Link& link = links[link_count];
  link = {kind, static_cast<uint8_t>(function), static_cast<uint8_t>(arguments.size()), {}};
  std::copy(arguments.begin(), arguments.end(), link.arguments);
  return {static_cast<uint8_t>(link_count++), true};
}

void Chain::add_output(Argument result, lw_datatype type, Value* value, bool prefetches) {
  outputs[output_count++] = {result.index, type, value, prefetches};
}

void Chain::merge_pairs() {
  uint8_t readers[kMostLinks] = {};
  for (size_t k = 0; k < output_count; ++k) ++readers[outputs[k].link];
  for (size_t index = 0; index < link_count; ++index) {
    for (size_t i = 0; i < links[index].argument_count; ++i) {
      if (const Argument argument = links[index].arguments[i]; argument.is_result) ++readers[argument.index];
    }
  }
  for (size_t index = 0; index < link_count; ++index) {
    Link& reader = links[index];
    for (const size_t side : {1, 0}) {
      const Argument result = reader.arguments[side], other = reader.arguments[1 - side];
      if (!result.is_result || readers[result.index] != 1 || (side == 0 && reader.is(lw_binary_subtract))) continue;
      Link& first = links[result.index];
      const Argument a = first.arguments[0], b = first.arguments[1];
      for (const auto [inner, outer, merged] : kPairs) {
        if (!first.is(inner) || !reader.is(outer) || is_narrow(a) || is_narrow(b) || is_narrow(other)) continue;
        reader = {Kind::kTernary, static_cast<uint8_t>(merged), 3, {a, b, other}};
        first.is_absorbed = true;
      }
    }
  }
}

}  // namespace lanewise
