#include "preload/cli/compare/confidence.h"

#include <math.h>

// P(|T| < sqrt(degrees) tan(angle)), by the finite series for integer degrees of freedom.
static double get_coverage(double angle, size_t degrees) {
    double cosine = cos(angle), sum = 0, term = degrees % 2 ? cosine : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double find_critical_value(size_t degrees) {
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        *(get_coverage(middle, degrees) < 0.95 ? &low : &high) = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

// Welford's running mean and sum of squared deviations.
struct moments {
    size_t count;
    double mean, squared_deviations;
};

static void add_sample(struct moments *moments, double sample) {
    double deviation = sample - moments->mean;
    moments->mean += deviation / (double)++moments->count;
    moments->squared_deviations += deviation * (sample - moments->mean);
}

static struct estimate get_estimate(struct moments moments) {
    double variance = moments.squared_deviations / (double)(moments.count - 1);
    double margin = find_critical_value(moments.count - 1) * sqrt(variance / (double)moments.count);
    return (struct estimate){moments.mean, moments.mean - margin, moments.mean + margin};
}

struct estimate estimate_mean(const double *samples, size_t count) {
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        add_sample(&moments, samples[i]);
    return get_estimate(moments);
}

struct estimate estimate_ratio(const double *numerators, const double *denominators, size_t count) {
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        add_sample(&moments, log(fmax(numerators[i], 1) / fmax(denominators[i], 1)));
    const struct estimate logarithm = get_estimate(moments);
    return (struct estimate){exp(logarithm.value), exp(logarithm.low), exp(logarithm.high)};
}
