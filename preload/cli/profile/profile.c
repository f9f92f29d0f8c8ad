#include "preload/cli/profile/profile.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/intern.h"

// Escaping can make a text four times as long, and the result must fit in the buffer of a struct output.
enum { MAX_TEXT_BYTES = 4096 };

struct profile profile;

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const struct text *)a)->characters, ((const struct text *)b)->characters);
}

static const struct text *add_escaped_text(const char *characters) {
    static void *tree;
    static struct text **tail = &profile.texts;
    static uint64_t count;
    bool is_new;
    struct text *text =
        intern_copy(&tree, &(struct text){characters, count}, sizeof *text, compare_texts, &is_new);
    if (is_new) {
        text->characters = check_allocation(strdup(characters));
        count++;
        *tail = text;
        tail = &text->next;
    }
    return text;
}

const struct text *profile_add_text(const char *untrusted) {
    static struct output escaped;
    char truncated[MAX_TEXT_BYTES];
    if (!profile.texts)
        add_escaped_text("");
    snprintf(truncated, sizeof truncated, "%s", untrusted);
    output_init(&escaped, -1);
    output_escaped(&escaped, truncated);
    output_bytes(&escaped, "", 1);
    return add_escaped_text(escaped.bytes);
}

static int compare_locations(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct location, id));
}

static const struct location *add_location(uintptr_t pc, const struct text *label) {
    static void *tree;
    static struct location **tail = &profile.locations;
    static uint64_t count;
    bool is_new;
    struct location *location =
        intern_copy(&tree, &(struct location){pc, label}, sizeof *location, compare_locations, &is_new);
    if (is_new) {
        location->id = ++count;
        *tail = location;
        tail = &location->next;
    }
    return location;
}

const struct location *profile_add_pseudo_frame(const char *untrusted_label) {
    return add_location(0, profile_add_text(untrusted_label));
}

static int compare_stacks(const void *a, const void *b) {
    const struct stack *first = a, *second = b;
    if (first->depth != second->depth)
        return first->depth < second->depth ? -1 : 1;
    return memcmp(first->locations, second->locations, first->depth * sizeof(void *));
}

const struct stack *profile_add_stack(const struct call_stack *call_stack) {
    static void *tree;
    static struct stack *key;
    if (!key)
        key = check_allocation(malloc(sizeof *key + MAX_STACK_DEPTH * sizeof(void *)));
    key->depth = call_stack->depth;
    for (size_t i = 0; i < key->depth; i++) {
        uintptr_t pc = call_stack->pcs[i];
        key->locations[i] =
            pc == SIGNAL_FRAME ? profile_add_pseudo_frame("[signal]") : add_location(pc, NULL);
    }
    bool is_new;
    return intern_copy(&tree, key, sizeof *key + key->depth * sizeof(void *), compare_stacks, &is_new);
}

static int compare_samples(const void *a, const void *b) {
    const struct sample *first = a, *second = b;
    const uintptr_t keys[2][4] = {
        {(uintptr_t)first->tid, (uintptr_t)first->thread_name, (uintptr_t)first->stack,
         (uintptr_t)first->reason},
        {(uintptr_t)second->tid, (uintptr_t)second->thread_name, (uintptr_t)second->stack,
         (uintptr_t)second->reason},
    };
    return memcmp(keys[0], keys[1], sizeof keys[0]);
}

void profile_add_sample(const struct sample *sample) {
    static void *tree;
    if (sample->time_ns <= 0)
        return;
    bool is_new;
    struct sample *total = intern_copy(&tree, sample, sizeof *sample, compare_samples, &is_new);
    if (is_new) {
        total->next = profile.samples;
        profile.samples = total;
        profile.sample_count++;
    } else {
        total->time_ns += sample->time_ns;
    }
    profile.total_ns += sample->time_ns;
}

static void append_frame(struct location *location, struct source_frame frame) {
    location->frames =
        check_allocation(reallocarray(location->frames, location->frame_count + 1, sizeof frame));
    location->frames[location->frame_count++] = frame;
}

// Without a symbol, all of a module's addresses count as one function.
static void add_symbol_frame(const struct symbol_frame *frame, void *argument) {
    struct location *location = argument;
    char module_name[NAME_MAX + 3];
    snprintf(module_name, sizeof module_name, "[%s]",
             frame->module ? get_module_basename(frame->module) : "unknown");
    location->module = frame->module;
    append_frame(location,
                 (struct source_frame){profile_add_text(frame->function ? frame->function : module_name),
                                       profile_add_text(frame->file ? frame->file : ""), frame->line});
}

void profile_resolve_symbols(void) {
    for (struct location *location = profile.locations; location; location = location->next) {
        if (location->label)
            append_frame(location, (struct source_frame){location->label, profile_add_text("")});
        else
            symbols_visit_frames(location->pc, add_symbol_frame, location);
    }
}

size_t sample_list_names(const struct sample *sample, const struct text *names[MAX_NAME_COUNT]) {
    size_t count = 0;
    for (size_t i = sample->stack->depth; i--;) {
        const struct location *location = sample->stack->locations[i];
        for (size_t j = location->frame_count; j-- && count < MAX_NAME_COUNT - 1;)
            names[count++] = location->frames[j].function;
    }
    if (sample->reason)
        names[count++] = sample->reason->label;
    return count;
}

double profile_get_percent(int64_t time_ns) {
    return profile.total_ns ? 100 * (double)time_ns / (double)profile.total_ns : 0;
}

void profile_write_title(struct output *out) {
    output_format(out, "%s profile of process %d: %s sampled in %s", profile.type_name, profile.pid,
                  profile.total_ns ? format_duration((uint64_t)profile.total_ns).text : "nothing",
                  format_duration((uint64_t)profile.duration_ns).text);
}
