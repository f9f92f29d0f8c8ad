// The confidence intervals of `goro compare`.
#include "preload/cli/compare/confidence.h"

#include <criterion/criterion.h>
#include <math.h>

// Two samples of -1 and 1 among zeros have a standard error of sqrt(2 / (count * (count - 1))).
Test(confidence, margins_match_the_t_table) {
    static const double samples[1000] = {-1, 1};
    static const struct {
        size_t count;
        double critical_value;
    } rows[] = {{2, 12.706}, {3, 4.303}, {4, 3.182}, {5, 2.776}, {10, 2.262}, {31, 2.042}, {1000, 1.962}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        double count = (double)rows[i].count, standard_error = sqrt(2 / (count * (count - 1)));
        const struct estimate mean = estimate_mean(samples, rows[i].count);
        cr_assert_float_eq(mean.high / standard_error, rows[i].critical_value, 0.001);
        cr_assert_float_eq(mean.low, -mean.high, 1e-9);
    }
}

Test(confidence, pairing_cancels_drift) {
    const struct estimate ratio = estimate_ratio((double[]){50, 500, 5000}, (double[]){100, 1000, 10000}, 3);
    cr_assert_float_eq(ratio.low, 0.5, 1e-6);
    cr_assert_float_eq(ratio.high, 0.5, 1e-6);
}

Test(confidence, zero_samples_give_a_finite_ratio) {
    cr_assert_float_eq(estimate_ratio((double[]){0, 4}, (double[]){0, 0}, 2).value, 2, 1e-9);
}
