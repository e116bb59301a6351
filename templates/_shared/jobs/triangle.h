// A triangle is a range in each row, whose bound moves by one from row to row.
#pragma once
#include "where.h"

// Templates paste what follows.
// The range runs along whichever of the two inner axes has the smaller stride. The view loses any last rows in
// which the range would start past the end.
inline Where triangle(View& view, bool upper, int64_t k) {
  constexpr int64_t kFar = int64_t{1} << 62;
  k = k > kFar ? kFar : k < -kFar ? -kFar : k;
  const int64_t across = view.axes[0].stride, down = view.axes[1].stride;
  Where where = {};
  where.axis = (down < 0 ? -down : down) < (across < 0 ? -across : across);
  where.end = where.operands[1].origin = view.axes[where.axis].extent;
  const bool is_stop = upper == (where.axis == 1);
  Operand& bound = where.operands[is_stop];
  bound.origin = (where.axis == 1 ? -k : k) + is_stop;
  bound.steps[1 - where.axis] = 1;
  int64_t& rows = view.axes[1 - where.axis].extent;
  if (!is_stop && bound.origin > where.end - rows) rows = bound.origin < where.end ? where.end - bound.origin : 1;
  return where;
}
