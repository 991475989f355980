// The work of one run of an attention group: its buffers, and the actions that fill them. It is all written down before
// any of it is done. So the run can still be refused, and an action can write straight to where its result ends up.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "attention/attending.h"
#include "attention/strided.h"

namespace lanewise_ep {

// Elementwise work, as the nodes of a fused graph. They are numbered on from the inputs, and the last are the results.
using Expression = Few<lw_node>;

inline lw_node binary_node(lw_binary_kind kind, uint32_t a, uint32_t b) { return {lw_node_binary, kind, a, b, 0, {}}; }
inline lw_node select_node(uint32_t condition, uint32_t a, uint32_t b) {
  return {lw_node_select, 0, condition, a, b, {}};
}

// Whatever does not suit a method makes it throw std::invalid_argument.
class Agenda {
 public:
  explicit Agenda(size_t expected_buffers) {
    buffers_.reserve(expected_buffers);
    actions_.reserve(8);
  }

  // ---- Tensors whose elements are known already ----

  Strided input(const Input& input, lw_datatype type);

  // Number is int64_t or double.
  template <typename Number>
  Strided literal(lw_datatype type, Shape shape, const std::vector<Number>& elements);
  Strided scalar(double number) { return literal<double>(lw_f32, {}, {number}); }

  bool is_known(const Strided& x) const { return !buffers_[x.buffer].is_computed; }
  template <typename Number>
  std::vector<Number> elements(const Strided& known) const;

  // ---- New readings of a tensor. Each is of a copy only where digits cannot express it. ----

  Strided plain(Strided x);
  Strided transposed(const Strided& x, const Shape& permutation);
  Strided expanded(const Strided& x, const Shape& shape);
  Strided sliced(const Strided& x, size_t axis, int64_t start, int64_t count, int64_t step = 1);

  // ---- Actions. What they write to must be plain. ----

  Strided allocate(lw_datatype type, Shape shape);
  void copy(const Strided& from, const Strided& to);
  Strided copy_of(const Strided& x, lw_datatype type);

  // The inputs broadcast to the one shape of the outputs.
  void compute(const Expression& expression, std::vector<Strided> inputs, std::vector<Strided> outputs);
  Strided computed(const Expression& expression, std::vector<Strided> inputs, lw_datatype type = lw_f32);

  // Takes tensors that need not be plain, but have the shapes that Attending needs. Heads may repeat their keys.
  void attend(Attending attending);

  // Lets a user bind `present` onto `past`, an input of the same shape. Copies from the one to the same place in the
  // other then cost nothing. Only if it is not so bound, the given plain regions of it are filled with zeros.
  void share(const Strided& past, const Strided& present, std::vector<Strided> zeroed);

  // Makes these the outputs, with these types, and does all the work.
  void run(const std::vector<Strided>& results, const std::vector<lw_datatype>& types, Host& host) &&;

 private:
  struct Buffer {
    size_t bytes = 0;
    bool is_computed = false;
    std::byte* data = nullptr;      // Unless it is computed.
    std::vector<int64_t> elements;  // A literal's memory.
    std::optional<BufferId> may_lie_on;
    std::vector<Strided> zeroed;
  };

  // A copy if the expression is empty.
  struct Elementwise {
    Expression expression;
    std::vector<Strided> inputs, outputs;

    void run(std::byte* const* buffers, const lw_executor* executor) const;
  };
  using Action = std::variant<Elementwise, Attending>;

  Strided compact(Strided x);
  static bool reads(const Action& action, BufferId buffer);
  std::optional<Strided> withdraw_copy_of_past(const Strided& cache);
  bool fills_buffer(const Strided& x) const;
  bool redirect_attention(const Strided& result, const Strided& output);
  std::vector<BufferId> choose_outputs(const std::vector<Strided>& results, const std::vector<lw_datatype>& types);
  bool has_harmful_overlap(BufferId output, const std::byte* memory, const std::vector<std::byte*>& placed) const;

  std::vector<Buffer> buffers_;
  std::vector<Action> actions_;
};

}  // namespace lanewise_ep
