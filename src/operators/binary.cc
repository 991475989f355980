// Binary operators: a kernel of one type, between the casts of the pipeline.
#include <cmath>
#include <iterator>

#include "src/operators/promotion.h"
#include "src/runtime/operator.h"
#include "src/runtime/pipeline.h"

namespace lanewise {
namespace {

struct BinaryKind {
  const char* name;
  size_t cost;  // For each element, beyond moving it.
};

constexpr BinaryKind kBinaryKinds[] = {
    {"add", 0},         {"subtract", 0},           {"rsub", 0},     {"multiply", 0}, {"divide", 4},  {"minimum", 0},
    {"maximum", 0},     {"squared_difference", 0}, {"copysign", 0}, {"prelu", 0},    {"swiglu", 10}, {"geglu", 10},
    {"geglu_tanh", 10},
};
static_assert(std::size(kBinaryKinds) == kBinaryKindCount);

lw_status check_alpha(lw_binary_kind kind, const lw_scalar* alpha, lw_datatype promoted) {
  if (alpha == nullptr) return kOk;
  if (kind > lw_binary_rsub) return refuse("alpha is given: must be NULL for %s", lw_binary_name(kind));
  const lw_datatype type = alpha->datatype;
  LW_TRY(check_datatype("alpha", type, TypeSet(lw_s64, lw_f64, lw_c128), ".datatype"));
  constexpr const char* kUnread = "alpha.%s is not 0: it must be, as alpha.datatype is %s";
  if (type == lw_s64 && alpha->real != 0) return refuse(kUnread, "real", info(type).name);
  if (type != lw_c128 && alpha->imaginary != 0) return refuse(kUnread, "imaginary", info(type).name);
  if (type != lw_s64 && alpha->integer != 0) return refuse(kUnread, "integer", info(type).name);
  if (category_of(type) <= category_of(promoted)) return kOk;
  return refuse("alpha.datatype is %s: it cannot be cast to %s, the type of the operands", info(type).name,
                info(promoted).name);
}

// Subtract and rsub add a negated alpha.
ZipParams params_for(lw_binary_kind kind, lw_scalar alpha, lw_datatype computed) {
  if (alpha.datatype == lw_s64) {
    const bool is_double = info(computed).storage == lw_f64;
    alpha.real = is_double ? static_cast<double>(alpha.integer) : static_cast<float>(alpha.integer);
  }
  if (kind == lw_binary_add) return {alpha.real, alpha.imaginary, alpha.integer, {}, {}, {}};
  return {-alpha.real, -alpha.imaginary, static_cast<int64_t>(0 - static_cast<uint64_t>(alpha.integer)), {}, {}, {}};
}

ZipKernels find_function(Isa isa, lw_binary_kind kind, lw_datatype type, bool has_unit_alpha) {
  if (has_unit_alpha && kind <= lw_binary_subtract) {
    const ZipKernels plain_form = find_kernel<BinaryKernels>(
        isa, [&](auto& table) { return kind == lw_binary_add ? table.sum[type] : table.difference[type]; });
    if (plain_form) return plain_form;
  }
  return find_kernel<BinaryKernels>(isa, [&](auto& table) { return table.function[kind][type]; });
}

ZipKernel find_mixed(Isa isa, lw_binary_kind kind, lw_datatype a, lw_datatype b) {
  if (kind > lw_binary_rsub || !kModelFloats.has(a) || !kModelFloats.has(b)) return nullptr;
  const BinaryKernels& table = kernels_of<BinaryKernels>(isa);
  return (kind == lw_binary_rsub ? table.mixed_reverse_add : table.mixed_add)[a][b];
}

lw_status broadcast(const Shape& a, const Shape& b, Shape* shape) {
  shape->rank = larger(a.rank, b.rank);
  for (size_t back = 1; back <= shape->rank; ++back) {
    const size_t a_size = back <= a.rank ? a.dims[a.rank - back] : 1;
    const size_t b_size = back <= b.rank ? b.dims[b.rank - back] : 1;
    if (a_size != b_size && a_size != 1 && b_size != 1) {
      return refuse("a has shape %s and b has %s: they do not broadcast, as %zu and %zu differ and neither is 1",
                    a.text().c_str(), b.text().c_str(), a_size, b_size);
    }
    shape->dims[shape->rank - back] = a_size == 1 ? b_size : a_size;
  }
  return kOk;
}

class Binary : public lw_operator {
 public:
  lw_status configure(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b, lw_format output,
                      const lw_range* output_range, uint32_t flags) {
    LW_TRY(check_enum("kind", kind, kBinaryKindCount));
    LW_TRY(check_format("a", a, kOperandTypes));
    LW_TRY(check_format("b", b, kOperandTypes));
    LW_TRY(check_format("output", output, kOperandTypes));
    LW_TRY(check_flags(flags, 0));
    if (kind >= lw_binary_swiglu) {
      LW_TRY(check_datatype("a", a.datatype, kActivationTypes, ".datatype"));
      LW_TRY(check_datatype("b", b.datatype, kActivationTypes, ".datatype"));
    }
    const lw_datatype promoted = promote(a.datatype, b.datatype);
    LW_TRY(check_alpha(kind, alpha, promoted));
    if (category_of(output.datatype) < category_of(promoted)) {
      return refuse("output.datatype is %s: the operands give %s, which cannot be cast to it",
                    info(output.datatype).name, info(promoted).name);
    }
    Limits limits;
    LW_TRY(find_limits(output_range, 0, output.datatype, &limits));
    limits.is_set |= output_range != nullptr && kIntegers.has(output.datatype);  // Without limits a cast wraps.

    const Isa isa = current_isa();
    const lw_scalar factor = alpha != nullptr ? *alpha : lw_scalar{lw_s64, 0, 0, 1};
    const bool has_unit_alpha = factor.integer == 1 || (factor.real == 1 && factor.imaginary == 0);
    // A kernel of the tensors' own type widens and narrows in registers.
    lw_datatype computed = a.datatype;
    const bool is_one_type = b.datatype == computed && output.datatype == computed;
    if (!is_one_type || !find_function(isa, kind, computed, has_unit_alpha)) {
      computed = kModelFloats.has(promoted) ? lw_f32 : promoted;
    }
    pipeline_.kernels = find_function(isa, kind, computed, has_unit_alpha);
    if (!pipeline_.kernels) {
      return refuse("kind is %s: it does not take %s, the type of the operands", lw_binary_name(kind),
                    info(promoted).name);
    }
    pipeline_.params = params_for(kind, factor, computed);
    pipeline_.params.a = quantization_of(a);
    pipeline_.params.b = quantization_of(b);
    pipeline_.params.output = quantization_of(output);
    pipeline_.input_count = 2;
    const ZipKernel mixed = find_mixed(isa, kind, a.datatype, b.datatype);
    if (mixed != nullptr) pipeline_.kernels = {mixed, nullptr};
    pipeline_.inputs[0].open_input(isa, a, mixed != nullptr ? a.datatype : computed);
    pipeline_.inputs[1].open_input(isa, b, mixed != nullptr ? b.datatype : computed);
    pipeline_.output.open_output(isa, computed, output, limits);
    cost_ = larger(element_size(computed), element_size(promoted)) * 3 / 2 + kBinaryKinds[kind].cost;
    return kOk;
  }

  lw_status plan(const lw_layout* a, const lw_layout* b, const lw_layout* output) {
    LW_TRY(read_layout("a", a, pipeline_.inputs[0].stored, Access::kRead, &a_));
    LW_TRY(read_layout("b", b, pipeline_.inputs[1].stored, Access::kRead, &b_));
    LW_TRY(read_layout("output", output, pipeline_.output.stored, Access::kWrite, &output_));
    Shape shape;
    LW_TRY(broadcast(a_.shape, b_.shape, &shape));
    if (!(output_.shape == shape)) {
      return refuse("output has shape %s: must have the broadcast shape of a and b, %s", output_.shape.text().c_str(),
                    shape.text().c_str());
    }
    const Tensor* const operands[] = {&output_, &a_, &b_};
    nest_.assign(operands, std::size(operands));
    nest_.plan(LoopNest::Order::kFastest);
    pipeline_.stream_if_large(nest_, output_);
    return kOk;
  }

  lw_status bind(const void* a, const void* b, void* output) {
    data_ = {{a, b}, output};
    LW_TRY(check_data(a_, a));
    LW_TRY(check_binding(b_, b, output_, output));
    return check_overlap(output_, output, a_, a);
  }

  void compute(const Threads& threads) const {
    threads.split(nest_, cost_, [&](size_t begin, size_t end) {
      nest_.for_each_rectangle(begin, end, PipelineTask(pipeline_, data_));
    });
  }

 private:
  Pipeline pipeline_;
  PipelineData data_;
  size_t cost_;
  LoopNest nest_;
  Tensor a_, b_, output_;
};

lw_status promote_types(lw_datatype a, lw_datatype b, lw_datatype* promoted_out) {
  if (promoted_out == nullptr) return missing("promoted_out");
  LW_TRY(check_datatype("a", a, kOperandTypes));
  LW_TRY(check_datatype("b", b, kOperandTypes));
  *promoted_out = promote(a, b);
  return kOk;
}

lw_status broadcast_shapes(const lw_layout* a, const lw_layout* b, size_t* rank_out, size_t* dims_out) {
  Shape a_shape, b_shape, shape;
  LW_TRY(read_shape("a", a, &a_shape));
  LW_TRY(read_shape("b", b, &b_shape));
  LW_TRY(broadcast(a_shape, b_shape, &shape));
  return write_shape(shape, rank_out, dims_out);
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

const char* lw_binary_name(lw_binary_kind kind) {
  return static_cast<size_t>(kind) < kBinaryKindCount ? kBinaryKinds[kind].name : nullptr;
}

lw_status lw_create_binary_nd(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b, lw_format output,
                              const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create<Binary>(__func__, Family::kBinary, op_out,
                        [&](Binary& op) { return op.configure(kind, alpha, a, b, output, output_range, flags); });
}

lw_status lw_reshape_binary_nd(lw_operator_t op, const lw_layout* a, const lw_layout* b, const lw_layout* output) {
  return reshape<Binary>(__func__, Family::kBinary, op, [&](Binary& binary) { return binary.plan(a, b, output); });
}

lw_status lw_setup_binary_nd(lw_operator_t op, const void* a, const void* b, void* output) {
  return setup<Binary>(__func__, Family::kBinary, op, [&](Binary& binary) { return binary.bind(a, b, output); });
}

lw_status lw_promote_types(lw_datatype a, lw_datatype b, lw_datatype* promoted_out) {
  return as_result_of(__func__, promote_types(a, b, promoted_out));
}

lw_status lw_broadcast_shapes(const lw_layout* a, const lw_layout* b, size_t* rank_out, size_t dims_out[LW_MAX_RANK]) {
  return as_result_of(__func__, broadcast_shapes(a, b, rank_out, dims_out));
}
