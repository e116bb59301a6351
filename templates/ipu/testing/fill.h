// The model's PopLibs.
#pragma once
#include "graph.h"

// Templates paste what follows.
namespace poputil {
struct poplibs_error : std::runtime_error {
  using runtime_error::runtime_error;
};
}  // namespace poputil

namespace model {

template <class V, class... Types>
constexpr bool kOneOf = (std::is_same<V, Types>::value || ...);

// How Poplar converts a value is not documented, so only values that leave it no choice are accepted.
template <class V>
uint64_t bits_of(V value, const poplar::Type& type) {
  static_assert(kOneOf<V, float, double, int, unsigned, long long, unsigned long long>,
                "popops::fill does not link for this value type");
  const char* const inexact = "the element type cannot hold the value exactly";
  const long double number = value;
  require(std::isfinite(number) && !(number == 0 && std::signbit(number)), "NaN, infinities and -0.0 must go as bits");
  if (type.kind != 'f') {
    const long double range = std::ldexp(1.0L, type.kind == 'b' ? 1 : 8 * type.size);
    const long double least = type.kind == 'i' ? -range / 2 : 0;
    require(number == std::floor(number) && number >= least && number < least + range, inexact);
    return number < 0 ? uint64_t(int64_t(number)) : uint64_t(number);
  }
  if (number == 0) return 0;
  const int mantissa_bits = type.size == 2 ? 10 : 23, bias = type.size == 2 ? 15 : 127;
  const int exponent = std::ilogb(number);
  require(exponent >= 1 - bias, "subnormals must go as bits");
  const long double mantissa = std::ldexp(std::fabs(number), mantissa_bits - exponent);
  require(exponent <= bias && mantissa == std::floor(mantissa), inexact);
  const uint64_t sign = uint64_t{number < 0} << (8 * type.size - 1);
  return sign | ((uint64_t(exponent + bias - 1) << mantissa_bits) + uint64_t(mantissa));
}

}  // namespace model

namespace popops {

inline void addCodelets(poplar::Graph& graph) {
  model::require(!graph.has_codelets, "the codelets are added twice");
  graph.has_codelets = true;
}

template <class V>
void fill(poplar::Graph& graph, poplar::Tensor tensor, const std::vector<poplar::Interval>& regions, unsigned tile,
          poplar::ComputeSet compute_set, V value) {
  model::require(graph.has_codelets, "popops::addCodelets was not called");
  model::require(tensor.type.size != 2 || tensor.type.kind == 'f', "there is no vertex for 16-bit integers");
  model::require(tile < graph.getTarget().getNumTiles(), "the target has no such tile");
  for (const poplar::Tensor& part : tensor.flatten().slices(regions)) {
    model::require(part.isParallelWriteable(), "a destination has aliases or constants");
    compute_set.state->vertices.push_back({*part.cells, model::bits_of(value, tensor.type), int(tile)});
  }
}

// As the real one, and against its header, this fills all of the tensor from the one tile.
template <class V>
void fill(poplar::Graph& graph, const poplar::Tensor& tensor, unsigned tile, poplar::ComputeSet compute_set, V value) {
  fill(graph, tensor, {poplar::Interval(0, tensor.numElements())}, tile, compute_set, value);
}

template <class V>
void fill(poplar::Graph& graph, const poplar::Tensor& tensor, const std::vector<std::vector<poplar::Interval>>& mapping,
          poplar::ComputeSet compute_set, V value) {
  model::require(mapping.size() == graph.getTarget().getNumTiles(), "a mapping has one entry for each tile");
  for (unsigned tile = 0; tile < mapping.size(); ++tile) {
    if (!mapping[tile].empty()) fill(graph, tensor, mapping[tile], tile, compute_set, value);
  }
}

template <class V>
void fill(poplar::Graph& graph, const poplar::Tensor& tensor, poplar::program::Sequence& program, V value,
          const poplar::DebugContext& = {}) {
  model::require(tensor.numElements() > 0, "nothing promises that a fill of no elements does nothing");
  graph.getTileMapping(tensor);
  const poplar::Tensor constant = graph.addVariable(tensor.type, {1});
  *constant.cells->front() = {model::bits_of(value, tensor.type), 0, 0, true};
  program.add(poplar::program::Copy(constant.broadcast(tensor.numElements(), 0), tensor.flatten()));
}

}  // namespace popops
