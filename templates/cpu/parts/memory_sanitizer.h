// Says whether MemorySanitizer is on.
#pragma once

// Templates paste what follows.
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
#define FILLGEN_MEMORY_SANITIZER  // which cannot see the stores of inline assembly
#endif
#endif
