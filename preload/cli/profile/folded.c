// One line per sample: "NAME-TID;OUTERMOST;...;INNERMOST MICROSECONDS".
#include "preload/cli/profile/writers.h"

static void write_name(struct output *out, const struct text *name) {
    for (const char *character = name->characters; *character; character++) {
        if (*character == ';')
            output_format(out, "\\x3b");
        else
            output_bytes(out, character, 1);
    }
}

void profile_write_folded(struct output *out) {
    for (const struct sample *sample = profile.samples; sample; sample = sample->next) {
        const struct text *names[MAX_NAME_COUNT];
        write_name(out, sample->thread_name);
        output_format(out, "-%d", sample->tid);
        for (size_t i = 0, count = sample_list_names(sample, names); i < count; i++) {
            output_format(out, ";");
            write_name(out, names[i]);
        }
        output_format(out, " %ld\n", (sample->time_ns + MICROSECOND - 1) / MICROSECOND);
    }
}
