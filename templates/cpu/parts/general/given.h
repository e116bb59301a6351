// What cpu/general.j2 writes before it pastes a header of this folder. It lets each of them compile alone.
#pragma once
#include "../../../_shared/jobs/mask.h"
#include "../new_page.h"
#include "../shares.h"
#include "../streaming_policy.h"

constexpr int64_t kVectorBytes = 64, kIsWord = true, kLeastRoundBytes = 1, kStringCopyStep = 1, kMaskBytesAhead = 1;
constexpr int64_t kShortRowBytes = 64, kFewRows = 1, kMostAcross = 1, kLinesAcross = 1, kMostListed = 1;
constexpr int64_t kPartlySelectedRowBytes = 1;

struct PatternSpace {
  Pattern pattern;
  PatternSpace(const void* value, int64_t element_bytes, int64_t row_bytes);
  const char* first_bytes() const;
};

bool has_mask_along_rows(const Rule& rule);
bool takes_whole_rows(const Rule& rule);

struct Writer;
void store_selected(const Writer& writer, const Rule& rule, const int64_t* place, Run run);
