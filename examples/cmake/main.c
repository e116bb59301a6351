#include <stdio.h>

#include "fills.h"

int main(void) {
  float scores[2][4];
  fill_floats(&scores[0][0], 8, 0.5f);
  mask_rows(&scores[0][2], 2, 2, 4);

  bool flags[16] = {true};
  clear_flags(flags);

  for (int row = 0; row < 2; ++row) {
    printf("%g %g %g %g\n", scores[row][0], scores[row][1], scores[row][2], scores[row][3]);
  }
  return flags[0];
}
