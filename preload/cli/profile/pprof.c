// The pprof format: a Profile message in Protocol Buffers encoding, compressed with gzip.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/writers.h"
#include "preload/cli/target.h"

// The field numbers of each message.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING_TABLE,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
};
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILENAME = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

struct message {
    unsigned char *bytes;
    size_t length, capacity;
};

static void append_bytes(struct message *message, const void *bytes, size_t length) {
    if (!length)
        return;
    if (message->length + length > message->capacity) {
        message->capacity = 2 * (message->length + length);
        message->bytes = check_allocation(realloc(message->bytes, message->capacity));
    }
    memcpy(message->bytes + message->length, bytes, length);
    message->length += length;
}

static void append_varint(struct message *message, uint64_t value) {
    do {
        unsigned char byte = (unsigned char)(value & 0x7f);
        value >>= 7;
        byte |= value ? 0x80 : 0;
        append_bytes(message, &byte, 1);
    } while (value);
}

static void add_number(struct message *message, unsigned field, uint64_t value) {
    append_varint(message, field << 3 | WIRE_VARINT);
    append_varint(message, value);
}

static void add_bytes(struct message *message, unsigned field, const void *bytes, size_t length) {
    append_varint(message, field << 3 | WIRE_BYTES);
    append_varint(message, length);
    append_bytes(message, bytes, length);
}

// Frees `child`.
static void add_message(struct message *message, unsigned field, struct message child) {
    add_bytes(message, field, child.bytes, child.length);
    free(child.bytes);
}

// Encodes the fields 1 and 2: the type and unit of a ValueType, the key and string of a Label, or the
// function and line number of a Line.
static struct message encode_pair(uint64_t first, uint64_t second) {
    struct message message = {0};
    add_number(&message, 1, first);
    add_number(&message, 2, second);
    return message;
}

// The tid is a string, since pprof would print a number as a quantity with a unit.
static struct message encode_sample(const struct sample *sample) {
    struct message message = {0};
    char tid[16];
    snprintf(tid, sizeof tid, "%d", sample->tid);
    if (sample->reason)
        add_number(&message, SAMPLE_LOCATION_ID, sample->reason->id);
    for (size_t i = 0; i < sample->stack->depth; i++)
        add_number(&message, SAMPLE_LOCATION_ID, sample->stack->locations[i]->id);
    add_number(&message, SAMPLE_VALUE, (uint64_t)sample->time_ns);
    add_message(&message, SAMPLE_LABEL, encode_pair(profile_add_text("thread")->id, sample->thread_name->id));
    add_message(&message, SAMPLE_LABEL, encode_pair(profile_add_text("tid")->id, profile_add_text(tid)->id));
    return message;
}

// A module's id is its start address.
static uint64_t get_mapping_id(Dwfl_Module *module) {
    Dwarf_Addr start = 0;
    dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    return start;
}

static int add_mapping(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start, void *root) {
    (void)data;
    const struct location *location = profile.locations;
    while (location && location->module != module)
        location = location->next;
    if (!location)
        return DWARF_CB_OK;
    Dwarf_Addr end;
    dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    struct message message = {0};
    add_number(&message, MAPPING_ID, get_mapping_id(module));
    add_number(&message, MAPPING_START, start);
    add_number(&message, MAPPING_LIMIT, end);
    add_number(&message, MAPPING_FILENAME, profile_add_text(name)->id);
    add_number(&message, MAPPING_HAS_FUNCTIONS, true);
    add_message(root, PROFILE_MAPPING, message);
    return DWARF_CB_OK;
}

// Each frame gets a Function of its own. pprof merges those with the same name and file.
static void add_location(struct message *root, const struct location *location, uint64_t *function_count) {
    struct message message = {0};
    add_number(&message, LOCATION_ID, location->id);
    add_number(&message, LOCATION_MAPPING_ID, get_mapping_id(location->module));
    add_number(&message, LOCATION_ADDRESS, location->pc);
    for (size_t i = 0; i < location->frame_count; i++) {
        const struct source_frame *frame = &location->frames[i];
        struct message function = {0};
        add_number(&function, FUNCTION_ID, ++*function_count);
        add_number(&function, FUNCTION_NAME, frame->function->id);
        add_number(&function, FUNCTION_FILENAME, frame->file->id);
        add_message(root, PROFILE_FUNCTION, function);
        add_message(&message, LOCATION_LINE, encode_pair(*function_count, (uint64_t)frame->line));
    }
    add_message(root, PROFILE_LOCATION, message);
}

static struct message encode_profile(void) {
    struct message root = {0};
    uint64_t type = profile_add_text(profile.type_name)->id, unit = profile_add_text("nanoseconds")->id;
    add_message(&root, PROFILE_SAMPLE_TYPE, encode_pair(type, unit));
    add_message(&root, PROFILE_PERIOD_TYPE, encode_pair(type, unit));
    add_number(&root, PROFILE_PERIOD, (uint64_t)SECOND / profile.request.frequency);
    add_number(&root, PROFILE_TIME_NANOS, (uint64_t)profile.start_realtime);
    add_number(&root, PROFILE_DURATION_NANOS, (uint64_t)profile.duration_ns);
    for (const struct sample *sample = profile.samples; sample; sample = sample->next)
        add_message(&root, PROFILE_SAMPLE, encode_sample(sample));
    dwfl_getmodules(target.modules, add_mapping, &root, 0);
    uint64_t function_count = 0;
    for (const struct location *location = profile.locations; location; location = location->next)
        add_location(&root, location, &function_count);
    for (const struct text *text = profile.texts; text; text = text->next)
        add_bytes(&root, PROFILE_STRING_TABLE, text->characters, strlen(text->characters));
    return root;
}

void profile_write_pprof(struct output *out) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    const struct message root = encode_profile();
    z_stream stream = {.next_in = root.bytes, .avail_in = (uInt)root.length};
    int result = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                              Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, root.length);
    char *compressed = check_allocation(malloc(stream.avail_out));
    stream.next_out = (Bytef *)compressed;
    if (result != Z_OK || (result = deflate(&stream, Z_FINISH)) != Z_STREAM_END)
        exit_with_error(EXIT_FAILURE, "cannot compress the profile: %s", zError(result));
    output_bytes(out, compressed, stream.total_out);
    deflateEnd(&stream);
    free(compressed);
    free(root.bytes);
}
