// Lets each header of this folder compile alone, with the selection and the pattern that need the most.
#pragma once
#include "../jobs/mask.h"
#include "../parts/divisor.h"
