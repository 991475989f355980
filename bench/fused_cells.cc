// Fused graphs against the same chains as separate operators, and as XNNPACK's subgraphs.
#include <cmath>
#include <string>
#include <vector>

#include "bench/cells.h"
#include "bench/chain.h"
#include "bench/chain_operators.h"

namespace lanewise::bench {
namespace {

using lw::Value;

constexpr float kNormEpsilon = 1e-6F;
constexpr size_t kHeadSize = 64;

// Three shapes of about as many elements.
struct Size {
  const char* name;
  Shape matrix;  // [tokens, channels]
  Shape scores;  // [heads, queries, keys]
  Shape heads;   // [heads, tokens, half a head]
};

std::vector<Size> chain_sizes() {
  constexpr size_t kHalf = kHeadSize / 2;
  return {{"row", {{1, 2048}}, {{8, 1, 256}}, {{32, 1, kHalf}}},
          {"l2", {{32, 1536}}, {{12, 64, 64}}, {{12, 64, kHalf}}},
          {"large", {{1500, 1536}}, {{12, 448, 448}}, {{24, 1500, kHalf}}}};
}

// A chain is spelt in primitives, as an exporter leaves it, or with the library's largest operators where that differs.
enum class Spelling { kPrimitives, kShortest };

void bias_gelu(Chain& chain, Spelling spelling) {
  const Value x = chain.input();
  const Value t = x + chain.input(chain.per_channel());
  if (spelling == Spelling::kShortest) return chain.output(gelu(t));
  const Value half = t * 0.5F;
  chain.output(half * (1 + erf(t * 0.70710678F)));
}

void gated_silu(Chain& chain, Spelling spelling) {
  const Value gate = chain.input(), up = chain.input();
  chain.output(spelling == Spelling::kShortest ? swiglu(gate, up) : gate * sigmoid(gate) * up);
}

void add_rms_norm(Chain& chain, Spelling spelling) {
  const Value x = chain.input(), residual = chain.input(), weight = chain.input(chain.per_channel());
  const Value h = x + residual;
  chain.output(h);
  const bool shortest = spelling == Spelling::kShortest;
  chain.output((shortest ? rms_norm(h, kNormEpsilon) : h * rsqrt(mean(h * h) + kNormEpsilon)) * weight);
}

void masked_softmax(Chain& chain, Spelling /*spelling*/) {
  const Value x = chain.input(chain.shape, chain.storage, [](double u) { return 80 * u - 40; });
  const Value mask = chain.input({{chain.shape.dims[1], chain.shape.dims[2]}}, chain.storage,
                                 [](double u) { return u < 0.5 ? 0 : -HUGE_VAL; });
  chain.output(softmax(x * 0.125F + mask));
}

void rotary(Chain& chain, Spelling /*spelling*/) {
  const Shape whole = {{chain.shape.dims[0], chain.shape.dims[1], kHeadSize}};
  const Shape table = {{chain.shape.dims[1], chain.shape.dims[2]}};
  const Tensor x = random_tensor(format_of(chain.storage), whole.elements(), activations);
  const Tensor y(x.format(), x.size());
  const Value low = chain.input({x, whole, 0}), high = chain.input({x, whole, 1});
  const Value cos = chain.input(table), sin = chain.input(table);
  chain.output(low * cos - high * sin, {y, whole, 0});
  chain.output(high * cos + low * sin, {y, whole, 1});
}

void six_cheap(Chain& chain, Spelling /*spelling*/) {
  const Value x = chain.input(), residual = chain.input();
  const Value scale = chain.input(chain.per_channel()), shift = chain.input(chain.per_channel());
  chain.output(clamp(x * scale + shift + residual, 0, 6) * 0.5F + 1);
}

void int8_epilogue(Chain& chain, Spelling /*spelling*/) {
  const auto scales = [](double u) { return 0.005 + 0.01 * u; };
  chain.between = lw_f32;  // F16 cannot hold an accumulator.
  const Value sums = chain.input(chain.shape, lw_s32, [](double u) { return 60000 * u - 30000; });
  const Value row_scale = chain.input(chain.per_row(), lw_f32, scales);
  const Value column_scale = chain.input(chain.per_channel(), chain.storage, scales);
  const Value bias = chain.input(chain.per_channel());
  chain.output_quantized(gelu(sums * row_scale * column_scale + bias));
}

// Four chains besides those seven, to show whether the gain carries over to any chain.

void add_layer_norm(Chain& chain, Spelling /*spelling*/) {
  const Value x = chain.input(), residual = chain.input();
  const Shape row = chain.per_channel();
  const Value bias = chain.input(row), weight = chain.input(row), shift = chain.input(row);
  chain.output(fma(layer_norm(x + bias + residual, kNormEpsilon), weight, shift));
}

void lstm_cell(Chain& chain, Spelling /*spelling*/) {
  const Value forget = chain.input(), update = chain.input(), candidate = chain.input(), expose = chain.input();
  const Value kept = sigmoid(forget) * chain.input();
  const Value state = kept + sigmoid(update) * tanh(candidate);
  chain.output(state);
  chain.output(sigmoid(expose) * tanh(state));
}

void snake(Chain& chain, Spelling /*spelling*/) {
  const Value x = chain.input(), frequency = chain.input(chain.per_channel()), gain = chain.input(chain.per_channel());
  chain.output(x + square(sin(x * frequency)) * gain);
}

void min_max_scale(Chain& chain, Spelling /*spelling*/) {
  const Value x = chain.input();
  const Value low = min(x);
  chain.output(sqrt((x - low) / (max(x) - low)) * 2 - 1);
}

using Describe = void (*)(Chain&, Spelling);

struct ChainKind {
  const char* name;
  Describe describe;
  Shape Size::* shape = &Size::matrix;
  bool has_shorter_spelling = false;

  [[nodiscard]] Chain make(lw_datatype datatype, const Size& size, Spelling spelling) const {
    Chain chain(datatype, size.*shape);
    describe(chain, spelling);
    return chain;
  }
};

constexpr ChainKind kChains[] = {{"bias_gelu", bias_gelu, &Size::matrix, true},
                                 {"gated_silu", gated_silu, &Size::matrix, true},
                                 {"add_rms_norm", add_rms_norm, &Size::matrix, true},
                                 {"masked_softmax", masked_softmax, &Size::scores},
                                 {"rotary", rotary, &Size::heads},
                                 {"six_cheap", six_cheap},
                                 {"int8_epilogue", int8_epilogue},
                                 {"add_layer_norm", add_layer_norm},
                                 {"lstm_cell", lstm_cell},
                                 {"snake", snake},
                                 {"min_max_scale", min_max_scale}};

// The norm is two nodes, as its operator has a weight.
constexpr ChainKind kSingleNodes[] = {
    {"abs", [](Chain& chain, Spelling) { chain.output(abs(chain.input())); }},
    {"gelu", [](Chain& chain, Spelling) { chain.output(gelu(chain.input())); }},
    {"add", [](Chain& chain, Spelling) { chain.output(chain.input() + chain.input()); }},
    {"multiply_row",
     [](Chain& chain, Spelling) {
       const Value x = chain.input();
       chain.output(x * chain.input(chain.per_channel()));
     }},
    {"sum",
     [](Chain& chain, Spelling) {
       const Port sums = {Tensor(format_of(chain.storage), chain.per_row().elements()), chain.per_row()};
       chain.output(sum(chain.input(chain.shape, chain.storage, positive_values)), sums);
     }},
    {"softmax", [](Chain& chain, Spelling) { chain.output(softmax(chain.input())); }},
    {"rms_norm", [](Chain& chain, Spelling) {
       const Value weight = chain.input(chain.per_channel());
       chain.output(rms_norm(chain.input(), kNormEpsilon) * weight);
     }}};

Race against_separate(const Chain& chain) {
  const Job job = chain.job(run_of(fused_recipe(chain)));
  return {job, job.done_by(run_of(separate_recipes(chain))), "separate"};
}

Race against_subgraph(const ChainKind& kind, lw_datatype datatype, const Size& size) {
  const Chain chain = kind.make(datatype, size, Spelling::kPrimitives);
  const Job job = chain.job(run_of(fused_recipe(chain)));
  std::optional<Job> theirs = peer::subgraph(chain, job);
  if (!theirs && kind.has_shorter_spelling) {
    // XNNPACK has no erf, but it has the GELU that the erf is part of.
    Chain shorter = kind.make(datatype, size, Spelling::kShortest);
    shorter.inputs = chain.inputs;
    shorter.outputs = chain.outputs;
    theirs = peer::subgraph(shorter, job);
  }
  return {job, theirs, kXnnpack};
}

// The time is that of one call.
Race planning_race(const Chain& chain) {
  const Tensor nothing(format_of(lw_f32), 1);
  const Job job = {planning_of(fused_recipe(chain)), 1, {nothing}, nothing, nullptr};
  return {job, job.done_by(planning_of(separate_recipes(chain))), "separate"};
}

void add_chain_cells(std::vector<Cell>& cells, lw_datatype datatype, const Size& size) {
  const auto add = [&](const char* family, const ChainKind& kind, const std::function<Race()>& make_race) {
    cells.push_back({{family, lw_datatype_name(datatype), size.name, kind.name}, make_race});
  };
  const auto add_against_separate = [&](const char* family, const ChainKind& kind, Spelling spelling) {
    add(family, kind, [=] { return against_separate(kind.make(datatype, size, spelling)); });
  };
  for (const ChainKind& kind : kChains) add_against_separate("fused", kind, Spelling::kPrimitives);
  for (const ChainKind& kind : kChains) {
    if (kind.has_shorter_spelling) add_against_separate("fused_shortest", kind, Spelling::kShortest);
  }
  for (const ChainKind& kind : kChains) add("subgraph", kind, [=] { return against_subgraph(kind, datatype, size); });
  if (datatype == lw_bf16) return;
  for (const ChainKind& kind : kSingleNodes) add_against_separate("one_node", kind, Spelling::kPrimitives);
}

}  // namespace

void add_fused_cells(std::vector<Cell>& cells) {
  for (const lw_datatype datatype : {lw_f32, lw_f16, lw_bf16}) {
    for (const Size& size : chain_sizes()) add_chain_cells(cells, datatype, size);
  }
  for (const ChainKind& kind : kChains) {
    cells.push_back({{"fused_planning", "f32", kind.name},
                     [kind] { return planning_race(kind.make(lw_f32, chain_sizes()[1], Spelling::kPrimitives)); }});
  }
}

}  // namespace lanewise::bench
