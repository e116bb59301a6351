// The model's types, and its tensors: lists of elements of variables.
#pragma once

// Templates paste what follows.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace poplar {

struct poplar_error : std::runtime_error {
  using runtime_error::runtime_error;
};
struct invalid_tile_mapping : poplar_error {
  using poplar_error::poplar_error;
};
struct graph_memory_allocation_error : poplar_error {
  using poplar_error::poplar_error;
};

template <class T>
using ArrayRef = const std::vector<T>&;

struct DebugContext {
  DebugContext(const char* = "") {}
};

struct Type {
  int id, size;
  char kind;  // 'b'ool, 'i'nt, 'u'nsigned or 'f'loat
  bool operator==(const Type& other) const { return id == other.id; }
};

constexpr Type BOOL{0, 1, 'b'}, CHAR{1, 1, 'i'}, SIGNED_CHAR{2, 1, 'i'}, UNSIGNED_CHAR{3, 1, 'u'}, SHORT{4, 2, 'i'},
    UNSIGNED_SHORT{5, 2, 'u'}, INT{6, 4, 'i'}, UNSIGNED_INT{7, 4, 'u'}, LONGLONG{8, 8, 'i'},
    UNSIGNED_LONGLONG{9, 8, 'u'}, HALF{10, 2, 'f'}, FLOAT{11, 4, 'f'};

class Interval {
 public:
  Interval(size_t begin, size_t end) : begin_(begin), end_(end) {}
  size_t begin() const { return begin_; }
  size_t end() const { return end_; }
  size_t size() const { return end_ - begin_; }

 private:
  size_t begin_, end_;
};

}  // namespace poplar

namespace model {

template <class Error = poplar::poplar_error>
void require(bool holds, const char* rule) {
  if (!holds) throw Error(std::string("host model: ") + rule);
}

// One element of a variable or a constant.
struct Cell {
  uint64_t bits = 0xdeadbeefdeadbeef;
  uint64_t mark = 0;  // for finding cells that a list has twice
  int tile = -1;
  bool constant = false;
  unsigned char place_in_word = 0;  // cells before it in its 32-bit word
};

typedef std::vector<Cell*> Cells;

inline bool repeats(const Cells& cells) {
  static uint64_t mark;
  ++mark;
  for (Cell* cell : cells) {
    if (cell->mark == mark) return true;
    cell->mark = mark;
  }
  return false;
}

}  // namespace model

namespace poplar {

struct Tensor {
  Type type;
  std::vector<size_t> extents;
  std::shared_ptr<const model::Cells> cells;

  Type elementType() const { return type; }
  size_t numElements() const { return cells->size(); }
  unsigned rank() const { return extents.size(); }
  size_t dim(unsigned axis) const { return extents.at(axis); }
  bool containsAliases() const { return model::repeats(*cells); }
  bool containsConstant() const {
    return std::any_of(cells->begin(), cells->end(), [](auto cell) { return cell->constant; });
  }
  bool isParallelWriteable() const { return !containsAliases() && !containsConstant(); }

  Tensor flatten() const { return reshape({numElements()}); }
  Tensor reshape(ArrayRef<size_t> shape) const {
    size_t count = 1;
    for (const size_t extent : shape) count *= extent;
    model::require(count == numElements(), "reshape changes the number of elements");
    return {type, shape, cells};
  }
  Tensor reinterpret(const Type& other) const {
    model::require(other.size == type.size, "reinterpret needs types of one size");
    return {other, extents, cells};
  }
  Tensor slice(size_t begin, size_t end, unsigned axis = 0) const {
    model::require(begin <= end && end <= dim(axis), "a slice is out of bounds");
    return pick(
        axis, 1, [=](size_t) { return begin; }, end - begin);
  }
  std::vector<Tensor> slices(ArrayRef<Interval> intervals, unsigned axis = 0) const {
    std::vector<Tensor> parts;
    for (const Interval& each : intervals) parts.push_back(slice(each.begin(), each.end(), axis));
    return parts;
  }
  // These two take 32-bit numbers. The model takes wider ones, to refuse what would be truncated.
  Tensor subSample(int64_t stride, unsigned axis) const {
    model::require(stride >= 1 && stride <= UINT32_MAX, "a stride is 1 to 2**32-1");
    return pick(axis, (dim(axis) + stride - 1) / stride, [=](size_t i) { return i * stride; });
  }
  Tensor broadcast(int64_t times, unsigned axis) const {
    model::require(times >= 0 && times <= UINT32_MAX, "a broadcast factor is below 2**32");
    return pick(axis, dim(axis) * times, [extent = dim(axis)](size_t i) { return i % extent; });
  }

  // Elements before and within an axis.
  size_t outer(unsigned axis) const { return axis == 0 ? 1 : outer(axis - 1) * dim(axis - 1); }
  size_t inner(unsigned axis) const { return axis + 1 == rank() ? 1 : inner(axis + 1) * dim(axis + 1); }

 private:
  // Takes `count` stretches of the axis, each of `length` indices from `index(i)` on.
  template <class Index>
  Tensor pick(unsigned axis, size_t count, Index index, size_t length = 1) const {
    auto picked = std::make_shared<model::Cells>();
    const size_t before = outer(axis), within = inner(axis);
    picked->reserve(before * count * length * within);
    for (size_t o = 0; o < before; ++o) {
      for (size_t i = 0; i < count; ++i) {
        const auto from = cells->begin() + (o * dim(axis) + index(i)) * within;
        picked->insert(picked->end(), from, from + length * within);
      }
    }
    Tensor result = {type, extents, picked};
    return result.extents[axis] = count * length, result;
  }
};

inline Tensor concat(ArrayRef<Tensor> parts, unsigned axis = 0) {
  auto cells = std::make_shared<model::Cells>();
  Tensor result = {parts.at(0).type, parts[0].extents, cells};
  result.extents.at(axis) = 0;
  for (const Tensor& part : parts) {
    auto shape = part.extents;
    shape.at(axis) = result.extents[axis];
    model::require(part.type == result.type && shape == result.extents, "concat needs one type and matching shapes");
    result.extents[axis] += part.dim(axis);
  }
  for (size_t o = 0; o < result.outer(axis); ++o) {
    for (const Tensor& part : parts) {
      const size_t run = part.dim(axis) * part.inner(axis);
      cells->insert(cells->end(), part.cells->begin() + o * run, part.cells->begin() + (o + 1) * run);
    }
  }
  return result;
}

inline Tensor concat(const Tensor& first, const Tensor& second, unsigned axis = 0) {
  return concat({first, second}, axis);
}

}  // namespace poplar
