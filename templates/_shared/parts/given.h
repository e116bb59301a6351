// What a template writes before it pastes a header, with made-up numbers. It lets each header compile alone.
#pragma once
#include <stdint.h>
#include <string.h>

constexpr int kMaxRank = 3;
constexpr int64_t kElementBytes = 4;
