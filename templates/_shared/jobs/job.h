// One array with its value, in the form that every element type and selection shares.
#pragma once
#include "../parts/view.h"

// Templates paste what follows.
struct Job {
  View view;
  const void* value;
  int64_t element_bytes;
};
