#include "src/fused/compounds.h"

#include <algorithm>
#include <utility>

#include "src/binary/exports.h"
#include "src/core/engine/casts.h"
#include "src/unary/exports.h"

namespace lanewise {
namespace {

using Argument = Chain::Argument;
using Kind = Chain::Kind;
using Link = Chain::Link;

// ---- Rotary embedding ----

// Whether `product` is a link that multiplies the input `x` by another, which `*factor` then gets.
bool multiplies(const Chain& chain, Argument product, Argument x, Argument* factor) {
  if (!product.is_result || !chain.links[product.index].is(lw_binary_multiply)) return false;
  const Argument* const both = chain.links[product.index].arguments;
  *factor = both[both[0] == x ? 1 : 0];
  return (both[0] == x || both[1] == x) && !x.is_result && !factor->is_result;
}

// The difference is a cos - b sin, and the sum is b cos + a sin, perhaps with another cos and sin.
bool add_rotation_of(const Chain& chain, Argument a, Argument b, const Chain::Output& difference,
                     const Chain::Output& sum, Program& program) {
  const Argument *subtracted = chain.links[difference.link].arguments, *added = chain.links[sum.link].arguments;
  Argument tables[4];
  const auto adds = [&](size_t b_term) {
    return multiplies(chain, added[b_term], b, &tables[2]) && multiplies(chain, added[1 - b_term], a, &tables[3]);
  };
  if (!multiplies(chain, subtracted[0], a, &tables[0]) || !multiplies(chain, subtracted[1], b, &tables[1]) ||
      !(adds(0) || adds(1))) {
    return false;
  }
  const lw_datatype type = sum.type, table_type = chain.type_of(tables[0]);
  if (!kModelFloats.has(type) || difference.type != type || chain.type_of(a) != type || chain.type_of(b) != type ||
      (table_type != type && table_type != lw_f32) ||
      std::any_of(tables, tables + 4, [&](Argument table) { return chain.type_of(table) != table_type; })) {
    return false;
  }
  const bool is_even = tables[0] == tables[2] && tables[1] == tables[3];
  const CompoundKernels& kernels = kernels_of<CompoundKernels>(program.isa());
  const Kernel kernel = is_even ? kernels.rotation[type][table_type == lw_f32] : kernels.uneven_rotation;
  if (kernel == nullptr || (!is_even && type != lw_f32)) return false;

  program.add_node(Operation::elementwise(kernel, {}));
  for (const Argument x : {a, b}) program.add_input(chain.inputs[x.index].value);
  for (size_t i = 0; i < (is_even ? 2 : 4); ++i) program.add_input(chain.inputs[tables[i].index].value);
  for (const Chain::Output* output : {&difference, &sum}) *output->value = program.add_output(type);
  return true;
}

// ---- A loop for each link ----

// A ternary kernel needs its first input to vary along the row, and all of them begin with a commutative step.
Link with_varying_first(const Chain& chain, Link link) {
  if (link.kind == Kind::kTernary && chain.type_of(link.arguments[0]) == kUniform)
    std::swap(link.arguments[0], link.arguments[1]);
  return link;
}

// Its kernel is null if the link has no loop from F32 to F32 whose result varies along the row. The activation of a
// gated kind may have a uniform argument, and its reader would take the result for a whole row.
Operation operation_of(const Chain& chain, const Link& link, const Program& program) {
  const auto is_uniform = [&](size_t i) { return chain.type_of(link.arguments[i]) == kUniform; };
  Kernel kernel = nullptr;
  if (link.kind == Kind::kUnary && !is_uniform(0)) {
    const bool has_params = link.argument_count == 2;
    const Params params = has_params ? program.constant_of(chain.inputs[link.arguments[1].index].value) : Params{};
    return unary_operation(program.isa(), static_cast<lw_unary_kind>(link.function), params.as<lw_unary_params>());
  }
  if (link.kind == Kind::kBinary) {
    const auto kind = static_cast<lw_binary_kind>(link.function);
    if (keeps(kind) && !kBinaryKinds[kind].gives_bool()) return binary_operation(program.isa(), kind);
  } else if (link.kind == Kind::kTernary && !is_uniform(0)) {
    kernel = kernels_of<CompoundKernels>(program.isa()).ternary[link.function][is_uniform(1)][is_uniform(2)];
  }
  return Operation::any_strides(kernel, {});
}

bool is_costly(const Link& link) {
  constexpr uint32_t kCostly = 8;  // As an exponential, in the units of src/core/runtime/thresholds.h.
  if (link.kind == Kind::kUnary) return kUnaryKinds[link.function].cost >= kCostly;
  return link.kind == Kind::kBinary && kBinaryKinds[link.function].cost >= kCostly;
}

// The interpreter saves a cheap link its store and load, and overlaps all links with the wait for memory. But a costly
// function runs a quarter slower there than in its own loop, where its constants stay in registers.
bool do_separate_links_pay(const Chain& chain, bool is_cached) {
  constexpr size_t kCheapLoopsPerCostly = 3;
  size_t cheap = 0, costly = 0;
  for (size_t index = 0; index < chain.link_count; ++index) {
    if (!chain.links[index].is_absorbed) ++(is_costly(chain.links[index]) ? costly : cheap);
  }
  for (size_t k = 0; k < chain.input_count; ++k) cheap += chain.is_narrow({static_cast<uint8_t>(k), false}) ? 1 : 0;
  for (size_t k = 0; k < chain.output_count; ++k) cheap += chain.outputs[k].type != lw_f32 ? 1 : 0;
  return cheap + costly == 1 || (is_cached && cheap <= kCheapLoopsPerCostly * costly);
}

}  // namespace

// If only the last link has outputs, each earlier link's result is read within the chain. With one input more than
// links, each value is then read just once, and two links can only be (a + b) + c.
Summation as_summation(const Chain& chain) {
  const lw_datatype type = chain.inputs[0].type;
  const auto adds = [](const Link& link) { return link.is(lw_binary_add); };
  const auto has_the_type = [&](const Chain::Input& input) { return input.type == type; };
  const Chain::Output &first = chain.outputs[0], &last = chain.outputs[chain.output_count - 1];
  const bool is_sum = chain.link_count <= 2 && chain.input_count == chain.link_count + 1 &&
                      std::all_of(chain.links, chain.links + chain.link_count, adds) &&
                      std::all_of(chain.inputs, chain.inputs + chain.input_count, has_the_type) &&
                      first.link + 1U == chain.link_count && first.type == lw_f32 &&
                      (&last == &first || last.type == type);
  return is_sum ? Summation{type, chain.input_count, &last != &first} : Summation{};
}

bool add_rotation(const Chain& chain, Program& program) {
  constexpr size_t kLinks = 6;  // Four products, a difference and a sum.
  if (chain.link_count != kLinks || chain.output_count != 2) return false;
  const size_t which = chain.links[chain.outputs[0].link].is(lw_binary_subtract) ? 0 : 1;
  const Chain::Output &difference = chain.outputs[which], &sum = chain.outputs[1 - which];
  const Link& minus = chain.links[difference.link];
  if (!minus.is(lw_binary_subtract) || !chain.links[sum.link].is(lw_binary_add) || !minus.arguments[0].is_result ||
      !minus.arguments[1].is_result) {
    return false;
  }
  // Either factor of each product may be the one that is turned.
  for (size_t choice = 0; choice < 4; ++choice) {
    const Argument a = chain.links[minus.arguments[0].index].arguments[choice % 2];
    const Argument b = chain.links[minus.arguments[1].index].arguments[choice / 2];
    if (add_rotation_of(chain, a, b, difference, sum, program)) return true;
  }
  return false;
}

bool add_separate_links(const Chain& chain, bool is_cached, Program& program) {
  if (program.casts().lanes == 1 || !do_separate_links_pay(chain, is_cached)) return false;
  const auto has_a_loop = [&](const Link& link) {
    return link.is_absorbed || operation_of(chain, with_varying_first(chain, link), program).kernel != nullptr;
  };
  if (!std::all_of(chain.links, chain.links + chain.link_count, has_a_loop)) return false;

  Value inputs[kMostOperands], results[Chain::kMostLinks];
  for (size_t k = 0; k < chain.input_count; ++k) {
    const Chain::Input& input = chain.inputs[k];
    inputs[k] = input.type == kUniform ? input.value : add_conversion(program, input.value, lw_f32);
  }
  for (size_t index = 0; index < chain.link_count; ++index) {
    const Link link = with_varying_first(chain, chain.links[index]);
    if (link.is_absorbed) continue;
    program.add_node(operation_of(chain, link, program));
    for (size_t i = 0; i < (link.kind == Kind::kUnary ? 1U : link.argument_count); ++i)
      program.add_input((link.arguments[i].is_result ? results : inputs)[link.arguments[i].index]);
    results[index] = program.add_output(lw_f32);
  }
  for (size_t k = 0; k < chain.output_count; ++k)
    *chain.outputs[k].value = add_conversion(program, results[chain.outputs[k].link], chain.outputs[k].type);
  return true;
}

}  // namespace lanewise
