// 95% confidence intervals, by Student's t distribution. Each function needs a `count` of at least 2.
#pragma once

#include <stddef.h>

struct estimate {
    double value, low, high;
};

struct estimate estimate_mean(const double *samples, size_t count);

// The geometric mean of the ratios of paired samples. Pairing cancels a drift that affects both. A sample
// below 1 counts as 1.
struct estimate estimate_ratio(const double *numerators, const double *denominators, size_t count);
