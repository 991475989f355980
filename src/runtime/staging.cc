#include "src/runtime/staging.h"

#include <cstring>

namespace lanewise {
namespace {

lw_format unpacked(lw_format format) {
  return kNibbles.has(format.datatype) ? plain(info(format.datatype).storage) : format;
}

size_t size_class(lw_datatype type) { return static_cast<size_t>(__builtin_ctzl(element_size(type))); }

template <class Void>
Void* address(Void* data, lw_datatype type, ptrdiff_t offset) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return static_cast<Byte*>(data) + offset * static_cast<ptrdiff_t>(element_size(type));
}

ptrdiff_t width_of(Extent extent) { return static_cast<ptrdiff_t>(extent.columns); }

// Rows with no gaps are one long row.
Extent joined(Extent extent, ptrdiff_t row_stride) {
  return row_stride == width_of(extent) ? Extent{1, extent.rows * extent.columns} : extent;
}

// Calls visit(index in the block, offset in the tensor, count) for each run of neighbouring elements.
template <class Visit>
void for_each_run(const Placement& placement, Extent extent, Visit visit) {
  const bool is_contiguous = placement.steps.column == 1;
  if (is_contiguous) extent = joined(extent, placement.steps.row);
  const size_t length = is_contiguous ? extent.columns : 1;
  for (size_t row = 0; row < extent.rows; ++row) {
    for (size_t column = 0; column < extent.columns; column += length) {
      visit(row * extent.columns + column, static_cast<size_t>(placement.at(row, column)), length);
    }
  }
}

}  // namespace

void Port::open_input(Isa isa, lw_format format, lw_datatype computed) {
  stored = format.datatype;
  cast.start(isa, unpacked(format).datatype);
  if (cast.input() != computed) cast.append_cast(unpacked(format), plain(computed));
}

void Port::open_output(Isa isa, lw_datatype computed, lw_format format, const Limits& limits) {
  stored = format.datatype;
  cast.start(isa, computed);
  if (computed == unpacked(format).datatype) return cast.append_clamp(limits);
  cast.append_cast(plain(computed), unpacked(format), limits);
}

void gather(const Port& port, const void* data, const Placement& placement, Extent extent, void* dense) {
  const CastKernels& kernels = port.cast.kernels();
  if (kNibbles.has(port.stored)) {
    return for_each_run(placement, extent, [&](size_t index, size_t offset, size_t count) {
      kernels.unpack_nibbles(count, static_cast<const uint8_t*>(data), offset, port.stored == lw_s4,
                             static_cast<uint8_t*>(dense) + index);
    });
  }
  kernels.rearrange[size_class(port.stored)](extent, address(data, port.stored, placement.offset), placement.steps,
                                             dense, {width_of(extent), 1});
}

bool Reader::needs_buffer(const Port& port, Steps steps, size_t columns, Form form) {
  if (!port.is_direct()) return true;
  if (form == Form::kValuePerRow) return false;
  return steps.column != 1 || (form == Form::kFlat && steps.row != static_cast<ptrdiff_t>(columns));
}

Source Reader::read(const Placement& placement, Extent extent, Form form) {
  if (!needs_buffer(*port_, placement.steps, extent.columns, form)) {
    return {address(data_, port_->stored, placement.offset), placement.steps.row};
  }
  const bool has_one_row = placement.steps.row == 0 && form != Form::kFlat;
  const Extent wanted = {has_one_row ? 1 : extent.rows, form == Form::kValuePerRow ? 1 : extent.columns};
  const bool is_held = wanted.rows <= held_.rows && wanted.columns == held_.columns &&
                       std::memcmp(&placement, &held_placement_, sizeof(placement)) == 0;
  if (!is_held) {
    fill(placement, wanted);
    held_placement_ = placement;
    held_ = wanted;
  }
  return {buffer_.bytes, has_one_row ? 0 : width_of(wanted)};
}

// Casts each distinct element once, and only then repeats it.
void Reader::fill(const Placement& placement, Extent extent) {
  const Chain& cast = port_->cast;
  const Extent distinct = {placement.steps.row == 0 ? 1 : extent.rows,
                           placement.steps.column == 0 ? 1 : extent.columns};
  const bool repeats_columns = distinct.columns != extent.columns;
  Block gathered, converted;
  void* const values = repeats_columns ? converted.bytes : buffer_.bytes;

  // A single column is read as a row.
  const Placement from = distinct.columns == 1 ? Placement{placement.offset, {0, placement.steps.row}} : placement;
  const Extent shape = distinct.columns == 1 ? Extent{1, distinct.rows} : distinct;
  const Target target = {values, width_of(shape)};
  if (cast.is_identity()) {
    gather(*port_, data_, from, shape, values);
  } else if (from.steps.column == 1 && !kNibbles.has(port_->stored)) {
    cast.run(joined(shape, from.steps.row), {address(data_, port_->stored, from.offset), from.steps.row}, target);
  } else {
    gather(*port_, data_, from, shape, gathered.bytes);
    cast.run(joined(shape, target.stride), {gathered.bytes, 0}, target);
  }

  if (repeats_columns) {
    cast.kernels().fill_rows[size_class(cast.output())]({distinct.rows, extent.columns}, {values, 1}, buffer_.bytes);
  }
  const size_t row_bytes = extent.columns * element_size(cast.output());
  for (size_t rows = distinct.rows; rows < extent.rows; rows *= 2) {
    std::memcpy(buffer_.bytes + rows * row_bytes, buffer_.bytes, smaller(rows, extent.rows - rows) * row_bytes);
  }
}

Target Writer::target(const Placement& placement, Extent extent) {
  if (needs_buffer(*port_, placement.steps)) return {buffer_.bytes, width_of(extent)};
  return {address(data_, port_->stored, placement.offset), placement.steps.row};
}

void Writer::commit(const Placement& placement, Extent extent) {
  if (!needs_buffer(*port_, placement.steps)) return;
  const Chain& cast = port_->cast;
  const bool is_packed = kNibbles.has(port_->stored);
  Source values = {buffer_.bytes, width_of(extent)};
  if (placement.steps.column == 1 && !is_packed) {
    const Target rows = {address(data_, port_->stored, placement.offset), placement.steps.row};
    return cast.run(joined(extent, rows.stride), values, rows);
  }

  Block converted;
  if (!cast.is_identity()) {
    cast.run(joined(extent, values.stride), values, {converted.bytes, 0});
    values.data = converted.bytes;
  }
  if (is_packed) {
    return for_each_run(placement, extent, [&](size_t index, size_t offset, size_t count) {
      cast.kernels().pack_nibbles(count, static_cast<const uint8_t*>(values.data) + index, static_cast<uint8_t*>(data_),
                                  offset);
    });
  }
  cast.kernels().rearrange[size_class(port_->stored)](extent, values.data, {values.stride, 1},
                                                      address(data_, port_->stored, placement.offset), placement.steps);
}

}  // namespace lanewise
