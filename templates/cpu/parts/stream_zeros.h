// Streams zeros with AVX-512.
#pragma once
#include "given.h"

// Templates paste what follows.
// AMD takes zeros faster when each line comes in one store.
__attribute__((target("avx512f"))) void stream_zeros(char* at, char* end) {
  for (; at < end; at += 64) _mm512_stream_si512(reinterpret_cast<__m512i*>(at), _mm512_setzero_si512());
}
