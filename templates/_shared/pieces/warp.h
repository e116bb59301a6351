// What the threads that run in step can ask each other.
#pragma once
#include "piece.h"

// Templates paste what follows.
// `count` gives the number of threads that say yes. `from_lane` gives what another lane of this thread's
// group passes as `number`, and may be used only if `has_whole_groups`.
struct Warp {
#if defined(__CUDA_ARCH__)
  // All groups vote together, since groups that name only their own lanes would take turns.
  unsigned active = __activemask();

  __device__ unsigned count(bool yes) const { return unsigned(__popc(__ballot_sync(active, yes))); }
  __device__ bool has_whole_groups(Group group) const {
    // The shifts leave a bit for each lane of this group that is not active.
    return count(~active >> (group.thread & 31 & -group.lanes) << (32 - group.lanes)) == 0;
  }
  __device__ unsigned from_lane(unsigned number, unsigned lane, Group group) const {
    return __shfl_sync(active, number, int(lane), int(group.lanes));
  }
#elif defined(__HIP_DEVICE_COMPILE__)
  __device__ unsigned count(bool yes) const { return __popcll(__ballot(yes)); }
  __device__ bool has_whole_groups(Group) const { return true; }
  __device__ unsigned from_lane(unsigned number, unsigned lane, Group group) const {
    return __shfl(number, int(lane), int(group.lanes));
  }
#else  // each thread runs alone
  __device__ unsigned count(bool yes) const { return yes; }
  __device__ bool has_whole_groups(Group) const { return false; }
  __device__ unsigned from_lane(unsigned number, unsigned, Group) const { return number; }
#endif
};
