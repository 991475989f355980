#include "attention/agenda.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>

namespace lanewise_ep {
namespace {

template <typename Number>
constexpr lw_datatype kTypeOf = std::is_same_v<Number, double> ? lw_f64 : lw_s64;

void convert(const void* from, lw_datatype from_type, void* to, lw_datatype to_type, size_t count) {
  if (count == 0) return;
  if (from_type == to_type) {
    std::memcpy(to, from, count * bytes_of(to_type));
    return;
  }
  check(lw_run_unary_nc(lw_unary_convert, nullptr, {from_type, 0, 0}, {to_type, 0, 0}, nullptr, 0, 1, count, count,
                        count, from, to, nullptr));
}

// With an axis for each digit, any tensor is plain.
Shape shape_of_digits(const Strided& x) {
  Shape shape;
  for (const Digit digit : x.digits) shape.push_back(digit.size);
  return shape;
}

void clear(const Located& region, const lw_executor* executor) {
  float zero = 0;
  const lw_tensor output = region.tensor(), input = {output.format, {0, nullptr, nullptr}, &zero};
  check(lw_run_unary_nd(lw_unary_convert, nullptr, &input, &output, nullptr, 0, executor));
}

// How many neighbouring heads of a cache are one and the same.
int64_t repeats_of_heads(const Strided& cache) {
  const std::optional<Digits> heads = outer_digits(cache, cache.shape[kTokens] * cache.shape[kElements]);
  return heads && !heads->empty() && heads->back().stride == 0 ? std::gcd(heads->back().size, cache.shape[kHeads]) : 1;
}

Strided without_repeats(Agenda& agenda, const Strided& cache, int64_t repeats) {
  Shape shape = cache.shape;
  shape[kHeads] /= repeats;
  const Strided apart = reshaped(cache, {shape[kBatch], shape[kHeads], repeats, shape[kTokens], shape[kElements]});
  return reshaped(agenda.sliced(apart, 2, 0, 1), std::move(shape));
}

}  // namespace

// ---- Known tensors ----

Strided Agenda::input(const Input& input, lw_datatype type) {
  Strided x = allocate(type, input.shape());
  buffers_.back().is_computed = false;
  buffers_.back().data = static_cast<std::byte*>(const_cast<void*>(input.data));
  return x;
}

template <typename Number>
Strided Agenda::literal(lw_datatype type, Shape shape, const std::vector<Number>& elements) {
  Strided x = allocate(type, std::move(shape));
  Buffer& buffer = buffers_.back();
  buffer.is_computed = false;
  buffer.elements.resize(elements.size());
  buffer.data = reinterpret_cast<std::byte*>(buffer.elements.data());
  convert(elements.data(), kTypeOf<Number>, buffer.data, type, elements.size());
  return x;
}
template Strided Agenda::literal(lw_datatype, Shape, const std::vector<int64_t>&);
template Strided Agenda::literal(lw_datatype, Shape, const std::vector<double>&);

template <typename Number>
std::vector<Number> Agenda::elements(const Strided& known) const {
  require(is_known(known), "a size or a factor depends on the elements of a tensor");
  std::vector<Number> found(known.count());
  std::byte* const buffers[] = {buffers_[known.buffer].data, reinterpret_cast<std::byte*>(found.data())};
  if (!known.is_dense()) {
    const Strided from = {0, known.type, known.offset, shape_of_digits(known), known.digits};
    check(lanewise_ep::copy({from, buffers}, {dense(1, kTypeOf<Number>, from.shape), buffers}, nullptr));
  } else if (!found.empty()) {
    convert(buffers[0] + known.offset * bytes_of(known.type), known.type, found.data(), kTypeOf<Number>, found.size());
  }
  return found;
}
template std::vector<int64_t> Agenda::elements(const Strided&) const;
template std::vector<double> Agenda::elements(const Strided&) const;

// ---- Readings ----

Strided Agenda::plain(Strided x) { return strides_of(x) ? std::move(x) : copy_of(x, x.type); }

Strided Agenda::transposed(const Strided& x, const Shape& permutation) {
  std::optional<Strided> result = try_transpose(x, permutation);
  return result ? *std::move(result) : transposed(copy_of(x, x.type), permutation);
}

Strided Agenda::expanded(const Strided& x, const Shape& shape) {
  if (x.shape == shape) return x;
  require(broadcast(x.shape, shape) == shape, "a tensor is larger than what it should broadcast to");
  std::optional<Strided> result = try_expand(x, shape);
  return result ? *std::move(result) : expanded(copy_of(x, x.type), shape);
}

Strided Agenda::sliced(const Strided& x, size_t axis, int64_t start, int64_t count, int64_t step) {
  std::optional<Strided> result = try_slice(x, axis, start, count, step);
  return result ? *std::move(result) : sliced(copy_of(x, x.type), axis, start, count, step);
}

// A plain tensor that has size 1 wherever x only repeats itself.
Strided Agenda::compact(Strided x) {
  x = plain(std::move(x));
  const Few<ptrdiff_t> strides = strides_of(x).value();
  for (size_t axis = 0; axis < x.rank(); axis++) {
    if (strides[axis] == 0 && x.shape[axis] > 1 && !x.digits.empty()) x = sliced(x, axis, 0, 1);
  }
  return x;
}

// ---- Actions ----

Strided Agenda::allocate(lw_datatype type, Shape shape) {
  require(shape.size() <= LW_MAX_RANK, "a tensor has too many axes");
  Strided x = dense(buffers_.size(), type, std::move(shape));
  Buffer& buffer = buffers_.emplace_back();
  buffer.bytes = x.count() * bytes_of(type);
  buffer.is_computed = true;
  return x;
}

void Agenda::copy(const Strided& from, const Strided& to) {
  if (to.count() == 0) return;
  if (to.is_dense() && !strides_of(from)) {
    const Shape shape = shape_of_digits(from);
    return copy(reshaped(from, shape), reshaped(to, shape));
  }
  Elementwise action = {{}, {plain(from)}, {to}};
  actions_.emplace_back(std::move(action));
}

Strided Agenda::copy_of(const Strided& x, lw_datatype type) {
  Strided result = allocate(type, x.shape);
  copy(x, result);
  return result;
}

void Agenda::compute(const Expression& expression, std::vector<Strided> inputs, std::vector<Strided> outputs) {
  if (outputs[0].count() == 0) return;
  for (Strided& input : inputs) input = plain(std::move(input));
  // A fused graph takes its shape from its inputs.
  if (inputs[0].shape != outputs[0].shape) inputs[0] = expanded(inputs[0], outputs[0].shape);
  actions_.emplace_back(Elementwise{expression, std::move(inputs), std::move(outputs)});
}

// A mask is often the same for all heads, and so is then what is computed from it.
Strided Agenda::computed(const Expression& expression, std::vector<Strided> inputs, lw_datatype type) {
  Shape shape, distinct;
  for (const Strided& input : inputs) shape = broadcast(shape, input.shape);
  if (element_count(shape) == 0) return allocate(type, shape);
  for (Strided& input : inputs) {
    input = compact(std::move(input));
    distinct = broadcast(distinct, input.shape);
  }
  const Strided result = allocate(type, distinct);
  compute(expression, std::move(inputs), {result});
  return expanded(result, shape);
}

void Agenda::attend(Attending attending) {
  Strided &query = attending.query, &key = attending.key, &value = attending.value;
  require(query.count() > 0 && key.count() > 0 && value.count() > 0, "attention has an empty tensor");
  require(std::max(key.shape[kElements], value.shape[kElements]) <= LW_MAX_HEAD_SIZE,
          "a head has more than 512 elements");
  require(key.shape[kTokens] <= INT32_MAX, "attention has too many keys");
  if (const int64_t repeats = std::gcd(repeats_of_heads(key), repeats_of_heads(value)); repeats > 1) {
    for (Strided* cache : {&key, &value}) *cache = without_repeats(*this, *cache, repeats);
  }
  if (key.type != value.type) {
    Strided& narrower = key.type == lw_f16 ? key : value;
    narrower = copy_of(narrower, lw_f32);
  }
  for (Strided* tensor : {&query, &key, &value}) *tensor = plain(std::move(*tensor));
  if (attending.mask) attending.mask = compact(*std::move(attending.mask));
  const auto is_read_once = [&](const Strided& cache) {
    return key.buffer != value.buffer && cache.buffer != query.buffer &&
           !(attending.mask && cache.buffer == attending.mask->buffer);
  };
  if (is_read_once(key)) attending.past_key = withdraw_copy_of_past(key);
  if (is_read_once(value)) attending.past_value = withdraw_copy_of_past(value);
  actions_.emplace_back(std::move(attending));
}

void Agenda::share(const Strided& past, const Strided& present, std::vector<Strided> zeroed) {
  Buffer& buffer = buffers_[present.buffer];
  if (past.shape == present.shape && past.is_dense() && fills_buffer(past)) buffer.may_lie_on = past.buffer;
  buffer.zeroed = std::move(zeroed);
}

bool Agenda::reads(const Action& action, BufferId buffer) {
  const auto is_in_buffer = [buffer](const std::optional<Strided>& x) { return x && x->buffer == buffer; };
  if (const auto* elementwise = std::get_if<Elementwise>(&action)) {
    return std::any_of(elementwise->inputs.begin(), elementwise->inputs.end(),
                       [buffer](const Strided& x) { return x.buffer == buffer; });
  }
  const auto& attending = std::get<Attending>(action);
  return attending.query.buffer == buffer || attending.key.buffer == buffer || attending.value.buffer == buffer ||
         is_in_buffer(attending.mask) || is_in_buffer(attending.past_key) || is_in_buffer(attending.past_value);
}

// If a copy writes the first keys of this cache, and nothing has read them since, the attention takes it over.
std::optional<Strided> Agenda::withdraw_copy_of_past(const Strided& cache) {
  for (auto action = actions_.rbegin(); action != actions_.rend() && !reads(*action, cache.buffer); ++action) {
    const auto* copy = std::get_if<Elementwise>(&*action);
    if (!copy || !copy->expression.empty() || copy->outputs[0].buffer != cache.buffer) continue;
    const int64_t keys = copy->outputs[0].count() / (cache.count() / cache.shape[kTokens]);
    if (keys == 0 || keys > cache.shape[kTokens]) continue;
    const Strided first_keys = sliced(cache, kTokens, 0, keys);
    Strided past = reshaped(copy->inputs[0], first_keys.shape);
    if (!(reshaped(copy->outputs[0], first_keys.shape) == first_keys) || !strides_of(past)) continue;
    actions_.erase(std::next(action).base());
    return past;
  }
  return std::nullopt;
}

void Agenda::Elementwise::run(std::byte* const* buffers, const lw_executor* executor) const {
  if (expression.empty()) return check(lanewise_ep::copy({inputs[0], buffers}, {outputs[0], buffers}, executor));

  std::vector<Located> located;
  located.reserve(inputs.size() + outputs.size());
  Few<lw_tensor> loaded, stored;
  Few<uint32_t> results;
  lw_node nodes[2 * LW_MAX_RANK];
  size_t node_count = 0;
  for (const Strided& input : inputs) {
    nodes[node_count++] = make_node(lw_node_input, static_cast<int32_t>(loaded.size()));
    loaded.push_back(located.emplace_back(input, buffers).tensor());
  }
  for (const lw_node& node : expression) nodes[node_count++] = node;
  for (const Strided& output : outputs) {
    results.push_back(node_count - outputs.size() + stored.size());
    stored.push_back(located.emplace_back(output, buffers).tensor());
  }
  const lw_graph graph = {loaded.size(), node_count, stored.size(), nodes, results.begin()};
  check(lw_run_fused_nd(&graph, loaded.begin(), stored.begin(), 0, executor));
}

// ---- The outputs ----

bool Agenda::fills_buffer(const Strided& x) const { return x.count() * bytes_of(x.type) == buffers_[x.buffer].bytes; }

// If the result only rearranges what an attention has written, that writes to the output instead.
bool Agenda::redirect_attention(const Strided& result, const Strided& output) {
  const std::optional<Digits> inverse = inverse_digits(result);
  if (!inverse || !fills_buffer(result)) return false;
  for (auto action = actions_.rbegin(); action != actions_.rend() && !reads(*action, result.buffer); ++action) {
    auto* attending = std::get_if<Attending>(&*action);
    if (!attending || attending->output.buffer != result.buffer) continue;
    const Strided redirected = {output.buffer, output.type, 0, attending->output.shape, *inverse};
    if (!attending->output.is_dense() || !fills_buffer(attending->output) || !strides_of(redirected)) return false;
    attending->output = redirected;
    buffers_[result.buffer].bytes = 0;
    return true;
  }
  return false;
}

std::vector<BufferId> Agenda::choose_outputs(const std::vector<Strided>& results,
                                             const std::vector<lw_datatype>& types) {
  std::vector<BufferId> outputs;
  for (size_t i = 0; i < results.size(); i++) {
    const Strided& result = results[i];
    const bool is_taken = std::count(outputs.begin(), outputs.end(), result.buffer);
    if (!is_known(result) && !is_taken && result.type == types[i] && result.is_dense() && fills_buffer(result)) {
      outputs.push_back(result.buffer);
      continue;
    }
    const Strided output = allocate(types[i], result.shape);
    const auto shares_buffer = [&](const Strided& other) { return other.buffer == result.buffer; };
    if (std::count_if(results.begin(), results.end(), shares_buffer) > 1 || !redirect_attention(result, output)) {
      copy(result, output);
    }
    outputs.push_back(output.buffer);
  }
  return outputs;
}

bool Agenda::has_harmful_overlap(BufferId output, const std::byte* memory,
                                 const std::vector<std::byte*>& placed) const {
  const std::less<> is_before;
  for (BufferId other = 0; other < placed.size(); other++) {
    if (!placed[other] || (buffers_[output].may_lie_on == other && placed[other] == memory)) continue;
    if (is_before(memory, placed[other] + buffers_[other].bytes) &&
        is_before(placed[other], memory + buffers_[output].bytes)) {
      return true;
    }
  }
  return false;
}

void Agenda::run(const std::vector<Strided>& results, const std::vector<lw_datatype>& types, Host& host) && {
  const std::vector<BufferId> outputs = choose_outputs(results, types);
  std::vector<std::byte*> placed(buffers_.size());
  std::transform(buffers_.begin(), buffers_.end(), placed.begin(), [](const Buffer& buffer) { return buffer.data; });

  // An output that is bound onto another tensor is computed in scratch memory, and copied in at the end.
  std::vector<std::pair<BufferId, std::byte*>> displaced;
  for (size_t i = 0; i < outputs.size(); i++) {
    std::byte* const memory = host.output(i, results[i].shape);
    if (has_harmful_overlap(outputs[i], memory, placed)) {
      displaced.emplace_back(outputs[i], memory);
    } else {
      placed[outputs[i]] = memory;
    }
  }

  size_t scratch_bytes = 0;
  for (BufferId id = 0; id < placed.size(); id++) scratch_bytes += placed[id] ? 0 : padded(buffers_[id].bytes);
  std::byte* scratch = host.scratch(scratch_bytes);
  for (BufferId id = 0; id < placed.size(); id++) {
    if (!placed[id]) placed[id] = std::exchange(scratch, scratch + padded(buffers_[id].bytes));
    const Buffer& buffer = buffers_[id];
    if (buffer.may_lie_on && placed[*buffer.may_lie_on] == placed[id]) continue;
    for (const Strided& region : buffer.zeroed) clear({region, placed.data()}, host.executor());
  }

  for (const Action& action : actions_) {
    std::visit([&](const auto& work) { work.run(placed.data(), host.executor()); }, action);
  }
  for (const auto& [id, memory] : displaced) std::copy_n(placed[id], buffers_[id].bytes, memory);
}

}  // namespace lanewise_ep
