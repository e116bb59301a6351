// What ipu/parts/view.j2 writes before it pastes a header. It lets the header compile alone.
#pragma once
#include <algorithm>
#include <poplar/Graph.hpp>

#include "../../_shared/parts/view.h"

void require(bool holds, const char* otherwise);
