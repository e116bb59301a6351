// What a template writes before it pastes these headers, with made-up numbers. It lets each of them compile alone.
#pragma once
#include "../parts/merge.h"

#define __host__
#define __device__
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __umulhi(a, b) uint32_t(uint64_t{a} * b >> 32)

constexpr int kSteps = 4;
constexpr bool kByPointer = false, kMasksAlongRows = true;
constexpr unsigned kBlock = 256, kEndLanesLog2 = 2, kMostTableBytes = 4000;
constexpr int kChunks = 4, kSharingLanes = 1, kCrowdedLanes = 1;
