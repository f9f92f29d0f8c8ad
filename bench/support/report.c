#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail_check(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: check failed: %s (errno: %s)\n", basename(file), line, condition,
            strerror(errno));
    _exit(1);
}

void skip_workload(const char *reason) {
    printf("SKIP: %s\n", reason);
    exit(77);
}

void report_metric(const char *name, double value, const char *unit) {
    printf("%s %.2f %s\n", name, value, unit);
}

void report_measurement(const char *name, struct measurement measurement) {
    CHECK(measurement.operation_count > 0);
    double operation_count = (double)measurement.operation_count;
    report_metric(name, (double)measurement.elapsed_ns / operation_count, "ns");
    report_metric("cpu_per_operation", (double)measurement.cpu_ns / operation_count, "ns");
}
