// Ordinary and streaming stores of an element of any size. They copy from a tile, in which the element is repeated.
#pragma once
#include <emmintrin.h>
#include <stdint.h>
#include <string.h>

constexpr int64_t kVectorBytes = 64, kStringCopyBytes = 1, kStringCopyStep = 1;

// Templates paste what follows.
__attribute__((unused)) constexpr int64_t kElementBytes = 1;  // a run may end at any byte
constexpr int64_t kTileStep = 256;

inline int64_t offset_in(const char* at, uintptr_t block) { return int64_t(reinterpret_cast<uintptr_t>(at) % block); }

// From each of its first `span` bytes, a whole step can be read.
struct Tile {
  alignas(64) char bytes[4096 + 2 * kTileStep + kStringCopyStep];
  int64_t span;  // a number of whole elements, and at least kTileStep
};

typedef const Tile* Pattern;

struct PatternSpace {
  Tile tile;
  const Pattern pattern = &tile;

  PatternSpace(const void* value, int64_t size, int64_t row_bytes) {
    tile.span = (kTileStep + size - 1) / size * size;
    const int64_t most = tile.span + (row_bytes >= kStringCopyBytes ? kStringCopyStep : kTileStep);
    const int64_t length = row_bytes < most ? row_bytes : most;
    memcpy(tile.bytes, value, size_t(size));
    for (int64_t done = size; done < length; done *= 2) {
      memcpy(tile.bytes + done, tile.bytes, size_t(length - done < done ? length - done : done));
    }
  }

  const char* first_bytes() const { return tile.bytes; }
};

// Copies a step at a time to aligned addresses, with `store(to, from)` for each `kWidth` bytes.
template <int kWidth, class Store>
__attribute__((always_inline)) inline void copy_steps(char* at, int64_t bytes, Pattern tile, Store store) {
  const int64_t span = tile->span;
  int64_t phase = -offset_in(at, 64) & 63;
  memcpy(at, tile->bytes, size_t(phase));
  for (at += phase, bytes -= phase; bytes >= kTileStep; at += kTileStep, bytes -= kTileStep) {
    _Pragma("GCC unroll 16") for (int i = 0; i < kTileStep; i += kWidth) store(at + i, tile->bytes + phase + i);
    phase += phase + kTileStep < span ? kTileStep : kTileStep - span;
  }
  memcpy(at, tile->bytes + phase, size_t(bytes));
}

template <int kWidth>
struct StoreVector {
  __attribute__((always_inline)) void operator()(char* to, const char* from) const {
    typedef char Vector __attribute__((vector_size(kWidth)));
    Vector vector;
    memcpy(&vector, from, kWidth), memcpy(to, &vector, kWidth);
  }
};

#ifdef __x86_64__
__attribute__((target("avx512f"))) void copy_avx512(char* at, int64_t bytes, Pattern tile) {
  copy_steps<64>(at, bytes, tile, StoreVector<64>());
}

__attribute__((target("avx2"))) void copy_avx2(char* at, int64_t bytes, Pattern tile) {
  copy_steps<32>(at, bytes, tile, StoreVector<32>());
}

// Intel's string copies write whole lines without reading them first.
void copy_strings(char* at, int64_t bytes, Pattern tile) {
  for (int64_t done = 0, step = 64 - offset_in(at, 64); done < bytes; done += step, step = kStringCopyStep) {
    char* to = at + done;
    const char* from = tile->bytes + done % tile->span;
    int64_t count = bytes - done < step ? bytes - done : step;
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  }
}

// The caller fences.
void stream_run(char* at, int64_t bytes, Pattern tile) {
  copy_steps<16>(at, bytes, tile, [](char* to, const char* from) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  });
}
#endif

__attribute__((noinline)) void fill_long(char* at, int64_t bytes, Pattern tile) {
  if (bytes <= tile->span + kTileStep) return (void)memcpy(at, tile->bytes, size_t(bytes));
#ifdef __x86_64__
#ifndef FILLGEN_MEMORY_SANITIZER
  if (bytes >= kStringCopyBytes && __builtin_cpu_is("intel")) return copy_strings(at, bytes, tile);
#endif
  if (kVectorBytes >= 64 && __builtin_cpu_supports("avx512f")) return copy_avx512(at, bytes, tile);
  if (kVectorBytes >= 32 && __builtin_cpu_supports("avx2")) return copy_avx2(at, bytes, tile);
#endif
  copy_steps<16>(at, bytes, tile, StoreVector<16>());
}

// A run starts with an element's first byte. A short one takes a store from each end.
inline void fill_run(char* at, int64_t bytes, Pattern tile) {
  const auto ends = [=](size_t width) {
    const size_t last = size_t(bytes) - width;
    memcpy(at, tile->bytes, width), memcpy(at + last, tile->bytes + last, width);
  };
  if (bytes > 32) return fill_long(at, bytes, tile);
  if (bytes >= 8) return bytes >= 16 ? ends(16) : ends(8);
  bytes >= 4 ? ends(4) : bytes >= 2 ? ends(2) : ends(1);
}
