// Binary operators: a kernel of one type, between the casts of its operands and of its result.
#include <utility>

#include "src/binary/exports.h"
#include "src/binary/fixed_point.h"
#include "src/binary/promotion.h"
#include "src/core/engine/one_shot.h"
#include "src/core/engine/planned_operator.h"

namespace lanewise {
namespace {

constexpr lw_scalar kOne = {lw_s64, 0, 0, 1};

lw_status check_alpha(lw_binary_kind kind, const lw_scalar* alpha, lw_datatype promoted) {
  if (kBinaryKinds[kind].of_class != BinaryClass::kScaledSum)
    return refuse("alpha is given: must be NULL for %s", lw_binary_name(kind));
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

LW_INLINE lw_status check_output(lw_binary_kind kind, lw_datatype promoted, lw_format output) {
  const bool gives_bool = kBinaryKinds[kind].gives_bool();
  if (gives_bool != (output.datatype == lw_bool)) {
    return refuse("output.datatype is %s: %s gives %s", info(output.datatype).name, lw_binary_name(kind),
                  gives_bool ? "only bool" : "no bool");
  }
  if (gives_bool || output.datatype == promoted || category_of(output.datatype) >= category_of(promoted)) return kOk;
  return refuse("output.datatype is %s: the operands give %s, which cannot be cast to it", info(output.datatype).name,
                info(promoted).name);
}

LW_INLINE lw_status check_kind(lw_binary_kind kind) {
  LW_TRY(check_enum("kind", kind, kBinaryKindCount));
  return check_kept(kBinaryKinds[kind].name);
}

lw_status check_arguments(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b, lw_format output,
                          uint32_t flags) {
  LW_TRY(check_kind(kind));
  const TypeSet types = kBinaryKinds[kind].of_class == BinaryClass::kGated ? kActivationTypes : kOperandTypes;
  LW_TRY(check_format("a", a, types));
  LW_TRY(check_format("b", b, types));
  LW_TRY(check_format("output", output, kOperandTypes));
  LW_TRY(check_flags(flags, 0));
  const lw_datatype promoted = promote(a.datatype, b.datatype);
  if (alpha != nullptr) LW_TRY(check_alpha(kind, alpha, promoted));
  return check_output(kind, promoted, output);
}

size_t cost_of(lw_binary_kind kind, size_t widest_element) { return widest_element * 3 / 2 + kBinaryKinds[kind].cost; }

// Subtract and rsub add a negated alpha.
BinaryParams params_for(lw_binary_kind kind, lw_scalar alpha, lw_datatype computed) {
  if (alpha.datatype == lw_s64) {
    const bool is_double = info(computed).storage == lw_f64;
    alpha.real = is_double ? static_cast<double>(alpha.integer) : static_cast<float>(alpha.integer);
  }
  const bool negates = kind != lw_binary_add;
  BinaryParams params = {};
  if (kIntegers.has(computed)) {
    params.integer_alpha = negates ? static_cast<int64_t>(0 - static_cast<uint64_t>(alpha.integer)) : alpha.integer;
  } else {
    params.alpha = negates ? -alpha.real : alpha.real;
    params.imaginary_alpha = negates ? -alpha.imaginary : alpha.imaginary;
  }
  return params;
}

// Null if the kind has no kernel for the type.
const Forms* find_forms(Isa isa, lw_binary_kind kind, lw_datatype type, bool has_unit_alpha) {
  const auto find = [&](auto entry) {
    return find_kernel<BinaryKernels>(isa, [&](const BinaryKernels& table) {
      const Forms& forms = entry(table)[type];
      return forms.elementwise != nullptr ? &forms : nullptr;
    });
  };
  if (has_unit_alpha && (kind == lw_binary_add || kind == lw_binary_subtract)) {
    const Forms* unscaled = find([&](auto& table) { return kind == lw_binary_add ? table.sum : table.difference; });
    if (unscaled != nullptr) return unscaled;
  }
  return find([&](auto& table) { return table.function[kind]; });
}

const Forms* find_mixed_forms(Isa isa, lw_binary_kind kind, lw_datatype a, lw_datatype b) {
  if (kBinaryKinds[kind].of_class != BinaryClass::kScaledSum || !kModelFloats.has(a) || !kModelFloats.has(b))
    return nullptr;
  const BinaryKernels& table = kernels_of<BinaryKernels>(isa);
  const Forms& forms = (kind == lw_binary_rsub ? table.mixed_reverse_add : table.mixed_add)[a][b];
  return forms.elementwise != nullptr ? &forms : nullptr;
}

class Binary : public PlannedOperator<3, 4 + 3 * kMostCastNodes> {
 public:
  lw_status configure(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b, lw_format output,
                      const lw_range* output_range, uint32_t flags, bool runs_once) {
    LW_TRY(check_arguments(kind, alpha, a, b, output, flags));
    const BinaryKindInfo& about = kBinaryKinds[kind];
    const lw_datatype promoted = promote(a.datatype, b.datatype);
    Limits limits;
    LW_TRY(find_limits(output_range, 0, output.datatype, &limits));
    limits.is_set |= output_range != nullptr && kIntegers.has(output.datatype);  // Without limits a cast wraps.

    const Isa isa = current_isa();
    const lw_scalar factor = alpha != nullptr ? *alpha : kOne;
    const bool has_unit_alpha = factor.integer == 1 || (factor.real == 1 && factor.imaginary == 0);
    // A kernel of the tensors' own type widens and narrows in registers.
    lw_datatype computed = a.datatype;
    const bool is_one_type = b.datatype == computed && (output.datatype == computed || about.gives_bool());
    const Forms* forms = is_one_type ? find_forms(isa, kind, computed, has_unit_alpha) : nullptr;
    if (forms == nullptr) {
      computed = kModelFloats.has(promoted) ? lw_f32 : promoted;
      if (about.of_class == BinaryClass::kLogical && !kComplexes.has(promoted)) computed = lw_bool;
      forms = find_forms(isa, kind, computed, has_unit_alpha);
    }
    if (forms == nullptr) {
      return refuse("kind is %s: it does not take %s, the type of the operands a and b", about.name.text,
                    info(promoted).name);
    }

    BinaryParams exact = params_for(kind, factor, computed);
    if (kQuantizeds.has(computed)) {
      for (const auto& [index, format] : {std::pair(kOutput, output), std::pair(kA, a), std::pair(kB, b)}) {
        exact.formats[index] = quantization_of(format);
      }
    }
    BinaryForm form = {forms, exact};
    if (kQuantizeds.has(computed) && !runs_once)
      form = cheapest_form(kernels_of<BinaryKernels>(isa), kind, computed, form);
    program_.start(isa);
    Value x = program_.load(kA, a.datatype), y = program_.load(kB, b.datatype);
    if (const Forms* mixed = is_one_type ? nullptr : find_mixed_forms(isa, kind, a.datatype, b.datatype)) {
      form.forms = mixed;
    } else {
      x = add_conversion(program_, x, a, plain(computed));
      y = add_conversion(program_, y, b, plain(computed));
    }
    store_as(program_, kOutput, output,
             program_.apply(Operation::elementwise(*form.forms, form.params), about.gives_bool() ? lw_bool : computed,
                            {x, y}),
             limits);
    program_.cost = cost_of(kind, larger(element_size(computed), element_size(promoted)));
    return kOk;
  }

  lw_status plan(const lw_layout* a, const lw_layout* b, const lw_layout* output) {
    LW_TRY(read(kA, "a", a));
    LW_TRY(read(kB, "b", b));
    LW_TRY(read(kOutput, "output", output));
    Shape shape = tensors_[kA].shape;
    LW_TRY(broadcast("a", &shape, "b", tensors_[kB].shape));
    LW_TRY(check_broadcast_shape(tensors_[kOutput], "a and b", shape));
    return plan_.resolve_elementwise(program_, tensors_, 3);
  }

  lw_status bind(const void* a, const void* b, void* output) { return bind_all({output, a, b}); }

 private:
  static constexpr size_t kA = 1, kB = 2;
};

// For a one-shot with no alpha, range or flags.
bool run_binary_directly(lw_binary_kind kind, const lw_tensor& a, const lw_tensor& b, const lw_tensor& output,
                         const lw_executor* executor) {
  const lw_datatype type = a.format.datatype;
  if (!is_plain(a.format, kArithmeticTypes | TypeSet(lw_bool)) || !is_plain(b.format, TypeSet(type)) ||
      !is_plain(output.format, TypeSet(type, lw_bool)) || check_kind(kind) != kOk ||
      check_output(kind, type, output.format) != kOk) {
    return false;
  }
  const Forms* forms = find_forms(current_isa(), kind, type, /*has_unit_alpha=*/true);
  return forms != nullptr && run_directly(Operation::elementwise(*forms, params_for(kind, kOne, type)),
                                          cost_of(kind, element_size(type)), {&output, &a, &b}, executor);
}

lw_status promote_types(lw_datatype a, lw_datatype b, lw_datatype* promoted_out) {
  if (promoted_out == nullptr) return missing("promoted_out");
  LW_TRY(check_datatype("a", a, kOperandTypes));
  LW_TRY(check_datatype("b", b, kOperandTypes));
  *promoted_out = promote(a, b);
  return kOk;
}

lw_status broadcast_shapes(const lw_layout* a, const lw_layout* b, size_t* rank_out, size_t* dims_out) {
  Shape shape, b_shape;
  LW_TRY(read_shape("a", a, &shape));
  LW_TRY(read_shape("b", b, &b_shape));
  LW_TRY(broadcast("a", &shape, "b", b_shape));
  return write_shape(shape, rank_out, dims_out);
}

}  // namespace

Operation binary_operation(Isa isa, lw_binary_kind kind, lw_datatype type) {
  return Operation::elementwise(*find_forms(isa, kind, type, /*has_unit_alpha=*/true), params_for(kind, kOne, lw_f32));
}

}  // namespace lanewise

using namespace lanewise;

const char* lw_binary_name(lw_binary_kind kind) {
  return static_cast<size_t>(kind) < kBinaryKindCount ? kBinaryKinds[kind].name.text : nullptr;
}

lw_status lw_create_binary_nd(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b, lw_format output,
                              const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create<Binary>(__func__, op_out, [&](Binary& op) {
    return op.configure(kind, alpha, a, b, output, output_range, flags, /*runs_once=*/false);
  });
}

lw_status lw_reshape_binary_nd(lw_operator_t op, const lw_layout* a, const lw_layout* b, const lw_layout* output) {
  return reshape<Binary>(__func__, op, [&](Binary& binary) { return binary.plan(a, b, output); });
}

lw_status lw_setup_binary_nd(lw_operator_t op, const void* a, const void* b, void* output) {
  return setup<Binary>(__func__, op, [&](Binary& binary) { return binary.bind(a, b, output); });
}

lw_status lw_run_binary_nd(lw_binary_kind kind, const lw_scalar* alpha, const lw_tensor* a, const lw_tensor* b,
                           const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                           const lw_executor* executor) {
  if (alpha == nullptr && output_range == nullptr && flags == 0 && a != nullptr && b != nullptr && output != nullptr &&
      run_binary_directly(kind, *a, *b, *output, executor)) {
    return kOk;
  }
  return run_once<Binary>(__func__, executor, [&](Binary& op) {
    LW_TRY(check_given("a", a));
    LW_TRY(check_given("b", b));
    LW_TRY(check_given("output", output));
    LW_TRY(op.configure(kind, alpha, a->format, b->format, output->format, output_range, flags, /*runs_once=*/true));
    LW_TRY(op.plan(&a->layout, &b->layout, &output->layout));
    return op.bind(a->data, b->data, output->data);
  });
}

lw_status lw_promote_types(lw_datatype a, lw_datatype b, lw_datatype* promoted_out) {
  return as_result_of(__func__, promote_types(a, b, promoted_out));
}

lw_status lw_broadcast_shapes(const lw_layout* a, const lw_layout* b, size_t* rank_out, size_t dims_out[LW_MAX_RANK]) {
  return as_result_of(__func__, broadcast_shapes(a, b, rank_out, dims_out));
}
