// The model's graphs, programs and engine. Nothing is written before Engine::run.
#pragma once
#include "tensor.h"

// Templates paste what follows.
namespace model {

struct Vertex {
  Cells cells;
  uint64_t bits;
  int tile;
};

struct ComputeSet {
  std::vector<Vertex> vertices;
};

// Narrow stores rewrite a whole 32-bit word, and nothing promises that two vertices can share one.
inline bool shares_a_word(const ComputeSet& compute_set) {
  std::map<std::pair<const Cell*, int>, const Vertex*> writers;  // by the word's first cell, and the tile
  for (const Vertex& vertex : compute_set.vertices) {
    // A vertex writes runs of cells, so one that shares a word has an end of a run there.
    for (size_t i = 0; i < vertex.cells.size(); ++i) {
      const Cell* cell = vertex.cells[i];
      const bool inside =
          i > 0 && i + 1 < vertex.cells.size() && vertex.cells[i - 1] + 1 == cell && vertex.cells[i + 1] == cell + 1;
      if (inside) continue;
      const auto word = std::make_pair(cell - cell->place_in_word, vertex.tile);
      if (writers.emplace(word, &vertex).first->second != &vertex) return true;
    }
  }
  return false;
}

// A copy, or else the execution of a compute set.
struct Step {
  std::shared_ptr<const Cells> from, to;
  std::shared_ptr<ComputeSet> compute_set;
};

}  // namespace model

namespace poplar {

struct Target {
  unsigned tiles;
  unsigned getNumTiles() const { return tiles; }
  size_t getBytesPerTile() const { return 624 << 10; }
  size_t getTypeSize(const Type& type) const { return type.size; }
};

struct Device {
  Target target;
  const Target& getTarget() const { return target; }
};

struct IPUModel {
  unsigned numIPUs = 1, tilesPerIPU = 1472;
  Device createDevice() const { return {{numIPUs * tilesPerIPU}}; }
};

struct ComputeSet {
  std::shared_ptr<model::ComputeSet> state;
};

class Graph {
 public:
  typedef std::vector<std::vector<Interval>> TileToTensorMapping;

  explicit Graph(const Target& target) : target(target) {}
  const Target& getTarget() const { return target; }

  Tensor addVariable(const Type& type, ArrayRef<size_t> shape, const DebugContext& = {}) {
    size_t count = 1;
    for (const size_t extent : shape) count *= extent;
    variables.push_back({type.size, std::vector<model::Cell>(count)});
    auto cells = std::make_shared<model::Cells>(count);
    for (size_t i = 0; i < count; ++i) {
      (*cells)[i] = &variables.back().second[i];
      (*cells)[i]->place_in_word = i * type.size % 4 / type.size;
    }
    return {type, shape, cells};
  }

  Tensor addConstantHalf(const Type& type, ArrayRef<size_t> shape, uint16_t bits, const DebugContext& = {}) {
    model::require(type == HALF, "addConstantHalf makes HALF tensors");
    const Tensor constant = addVariable(type, shape);
    for (model::Cell* cell : *constant.cells) cell->bits = bits, cell->constant = true;
    return constant;
  }

  ComputeSet addComputeSet(const DebugContext& = {}) {
    return compute_sets.push_back(std::make_shared<model::ComputeSet>()), ComputeSet{compute_sets.back()};
  }

  void setTileMapping(const Tensor& tensor, unsigned tile) {
    model::require<invalid_tile_mapping>(tile < target.tiles, "the target has no such tile");
    for (model::Cell* cell : *tensor.cells) cell->tile = tile;
  }

  TileToTensorMapping getTileMapping(const Tensor& tensor, bool* complete) const {
    TileToTensorMapping mapping(target.tiles);
    const model::Cells& cells = *tensor.cells;
    *complete = true;
    for (size_t begin = 0, end; begin < cells.size(); begin = end) {
      for (end = begin; end < cells.size() && cells[end]->tile == cells[begin]->tile;) ++end;
      if (cells[begin]->tile < 0) *complete = false;
      if (cells[begin]->tile >= 0) mapping[cells[begin]->tile].emplace_back(begin, end);
    }
    return mapping;
  }

  TileToTensorMapping getTileMapping(const Tensor& tensor) const {
    bool complete;
    const auto mapping = getTileMapping(tensor, &complete);
    model::require<invalid_tile_mapping>(complete, "a tensor is not fully mapped");
    return mapping;
  }

  void createHostWrite(const std::string& handle, const Tensor& tensor) { writes.emplace(handle, tensor); }
  void createHostRead(const std::string& handle, const Tensor& tensor) { reads.emplace(handle, tensor); }

  Target target;
  bool has_codelets = false;
  std::vector<std::pair<int, std::vector<model::Cell>>> variables;  // each with its element's size
  std::vector<std::shared_ptr<model::ComputeSet>> compute_sets;
  std::map<std::string, Tensor> writes, reads;
};

namespace program {

struct Program {
  std::vector<model::Step> steps;
};

struct Sequence : Program {
  void add(const Program& program) { steps.insert(steps.end(), program.steps.begin(), program.steps.end()); }
};

struct Execute : Program {
  explicit Execute(ComputeSet compute_set) { steps = {{nullptr, nullptr, compute_set.state}}; }
};

struct Copy : Program {
  Copy(const Tensor& from, const Tensor& to) {
    model::require(from.type == to.type && from.numElements() == to.numElements(),
                   "a copy needs one type and one size");
    model::require(to.isParallelWriteable(), "a destination has aliases or constants");
    const auto mark = to.numElements() ? to.cells->front()->mark : 0;  // which that check has left on all of it
    for (const model::Cell* cell : *from.cells) {
      model::require(cell->mark != mark, "a copy's source overlaps its destination");
    }
    steps = {{from.cells, to.cells, nullptr}};
  }
};

}  // namespace program

class Engine {
 public:
  Engine(const Graph& graph, const program::Program& program) : graph(graph), steps(program.steps) {
    std::vector<size_t> used(graph.target.tiles);
    for (const auto& [size, cells] : graph.variables) {
      for (const model::Cell& cell : cells) {
        model::require<invalid_tile_mapping>(cell.tile >= 0, "a variable or a constant is not mapped");
        model::require<graph_memory_allocation_error>((used[cell.tile] += size) <= graph.target.getBytesPerTile(),
                                                      "a tile's variables exceed 624 KiB");
      }
    }
    for (const auto& compute_set : graph.compute_sets) {
      const auto executes = [&](const model::Step& step) { return step.compute_set == compute_set; };
      const bool executed = std::any_of(steps.begin(), steps.end(), executes);
      model::require(executed || compute_set->vertices.empty(), "a compute set is never executed");
      model::Cells written;
      for (const model::Vertex& vertex : compute_set->vertices) {
        for (model::Cell* cell : vertex.cells) {
          model::require(cell->tile == vertex.tile, "a vertex writes an element of another tile");
          written.push_back(cell);
        }
      }
      model::require(!model::repeats(written), "a compute set writes an element twice");
      if (model::shares_a_word(*compute_set)) fputs("host model: warning: two vertices share a 32-bit word\n", stderr);
    }
  }

  void load(const Device&) { loaded = true; }

  void run(unsigned = 0) {
    model::require(loaded, "the engine is not loaded");
    for (const model::Step& step : steps) {
      for (size_t i = 0; step.to && i < step.to->size(); ++i) (*step.to)[i]->bits = (*step.from)[i]->bits;
      for (size_t i = 0; step.compute_set && i < step.compute_set->vertices.size(); ++i) {
        for (model::Cell* cell : step.compute_set->vertices[i].cells) cell->bits = step.compute_set->vertices[i].bits;
      }
    }
  }

  void writeTensor(const std::string& handle, const void* begin, const void* end) {
    const Tensor& tensor = find(graph.writes, handle, begin, end);
    for (size_t i = 0; i < tensor.numElements(); ++i) {
      memcpy(&(*tensor.cells)[i]->bits, static_cast<const char*>(begin) + i * tensor.type.size, tensor.type.size);
    }
  }

  void readTensor(const std::string& handle, void* begin, void* end) {
    const Tensor& tensor = find(graph.reads, handle, begin, end);
    for (size_t i = 0; i < tensor.numElements(); ++i) {
      memcpy(static_cast<char*>(begin) + i * tensor.type.size, &(*tensor.cells)[i]->bits, tensor.type.size);
    }
  }

 private:
  const Graph& graph;
  std::vector<model::Step> steps;
  bool loaded = false;

  const Tensor& find(const std::map<std::string, Tensor>& handles, const std::string& handle, const void* begin,
                     const void* end) {
    model::require(loaded, "the engine is not loaded");
    model::require(handles.count(handle), "there is no such host handle");
    const Tensor& tensor = handles.at(handle);
    const size_t bytes = static_cast<const char*>(end) - static_cast<const char*>(begin);
    model::require(bytes == tensor.numElements() * tensor.type.size, "a host buffer is not exactly the tensor's size");
    return tensor;
  }
};

}  // namespace poplar
