// A flame graph in SVG, with no script. Threads that have the same name are merged.
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/intern.h"
#include "preload/cli/profile/writers.h"

// In pixels.
enum {
    GRAPH_WIDTH = 1200,
    MARGIN = 10,
    TITLE_HEIGHT = 36,
    ROW_HEIGHT = 17,
    TEXT_BASELINE = 12,
    TEXT_PADDING = 3
};
#define CHARACTER_WIDTH 6.7
#define MIN_BOX_WIDTH 0.5

struct node {
    const struct node *parent;
    const struct text *name;
    size_t depth;
    int64_t time_ns;
    int64_t next_child_offset_ns; // from the left edge of the graph
};

static struct {
    void *tree;
    struct node **nodes;
    size_t count, capacity;
} graph;

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct node, depth));
}

static int compare_layout_order(const void *a, const void *b) {
    const struct node *first = *(struct node *const *)a, *second = *(struct node *const *)b;
    if (first->depth != second->depth)
        return first->depth < second->depth ? -1 : 1;
    return strcmp(first->name->characters, second->name->characters);
}

static const struct node *add_to_node(const struct node *parent, const struct text *name, int64_t time_ns) {
    const struct node key = {parent, name, parent ? parent->depth + 1 : 0};
    bool is_new;
    struct node *node = intern_copy(&graph.tree, &key, sizeof key, compare_keys, &is_new);
    if (is_new && graph.count == graph.capacity)
        graph.nodes =
            check_allocation(reallocarray(graph.nodes, graph.capacity = 2 * graph.count + 1, sizeof(void *)));
    if (is_new)
        graph.nodes[graph.count++] = node;
    node->time_ns += time_ns;
    return node;
}

static void build_graph(void) {
    const struct node *root = add_to_node(NULL, profile_add_text("all"), profile.total_ns);
    for (const struct sample *sample = profile.samples; sample; sample = sample->next) {
        const struct text *names[MAX_NAME_COUNT];
        const struct node *node = add_to_node(root, sample->thread_name, sample->time_ns);
        for (size_t i = 0, count = sample->tid ? sample_list_names(sample, names) : 0; i < count; i++)
            node = add_to_node(node, names[i], sample->time_ns);
    }
    qsort(graph.nodes, graph.count, sizeof(void *), compare_layout_order);
}

static double get_width(int64_t time_ns) {
    return (GRAPH_WIDTH - 2 * MARGIN) * profile_get_percent(time_ns) / 100;
}

static bool is_continuation_byte(char byte) {
    return (byte & 0xc0) == 0x80;
}

// Writes at most `max_count` characters. Returns true if that was all of them.
static bool write_xml_text(struct output *out, const char *text, size_t max_count) {
    for (size_t count = 0; *text && (is_continuation_byte(*text) || count++ < max_count); text++) {
        if (strchr("<>&", *text)) {
            output_format(out, "&#%d;", *text);
        } else if (string_skip_prefix(text, "\ufffe") ||
                   string_skip_prefix(text, "\uffff")) { // invalid in XML
            output_format(out, "\ufffd");
            text += strlen("\ufffd") - 1;
        } else {
            output_bytes(out, text, 1);
        }
    }
    return !*text;
}

// Threads are grey, pseudo-frames blue, and functions a warm colour that depends on their name.
static void write_colour(struct output *out, const struct node *node) {
    unsigned hash = 0;
    for (const char *character = node->name->characters; *character; character++)
        hash = hash * 31 + (unsigned char)*character;
    if (node->depth <= 1)
        output_format(out, "#d0d0d0");
    else if (node->name->characters[0] == '[')
        output_format(out, "#9cc3e6");
    else
        output_format(out, "#%02x%02x%02x", 235 + hash % 20, 125 + hash / 20 % 100, 60 + hash / 2000 % 40);
}

static void write_box(struct output *out, const struct node *node, double x, size_t y) {
    double width = get_width(node->time_ns);
    char numbers[128];
    output_format(out, "<g><title>");
    write_xml_text(out, node->name->characters, SIZE_MAX);
    snprintf(numbers, sizeof numbers, "(%s, %.1f%%)</title><rect x=\"%.1f\" width=\"%.1f\"",
             format_duration((uint64_t)node->time_ns).text, profile_get_percent(node->time_ns), x, width);
    output_format(out, " %s y=\"%zu\" height=\"%d\" fill=\"", numbers, y, ROW_HEIGHT - 1);
    write_colour(out, node);
    output_format(out, "\"/>");
    double character_count = (width - 2 * TEXT_PADDING) / CHARACTER_WIDTH;
    if (character_count >= 3) {
        output_format(out, "<text x=\"%d\" y=\"%zu\">", (int)x + TEXT_PADDING, y + TEXT_BASELINE);
        if (!write_xml_text(out, node->name->characters, (size_t)character_count - 1))
            output_format(out, "\u2026");
        output_format(out, "</text>");
    }
    output_format(out, "</g>\n");
}

void profile_write_flame_graph(struct output *out) {
    build_graph();
    size_t max_depth = 0;
    for (size_t i = 0; i < graph.count; i++)
        if (get_width(graph.nodes[i]->time_ns) >= MIN_BOX_WIDTH)
            max_depth = graph.nodes[i]->depth;
    size_t height = TITLE_HEIGHT + (max_depth + 1) * ROW_HEIGHT + MARGIN;
    output_format(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" "
        "font-family=\"monospace\" font-size=\"11\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"22\" font-size=\"15\">",
        GRAPH_WIDTH, height, GRAPH_WIDTH, height, MARGIN);
    profile_write_title(out);
    output_format(out, "</text>\n");
    for (size_t i = 0; i < graph.count; i++) {
        struct node *node = graph.nodes[i], *parent = (struct node *)node->parent;
        if (parent) {
            node->next_child_offset_ns = parent->next_child_offset_ns;
            parent->next_child_offset_ns += node->time_ns;
        }
        if (get_width(node->time_ns) >= MIN_BOX_WIDTH)
            write_box(out, node, MARGIN + get_width(node->next_child_offset_ns),
                      TITLE_HEIGHT + (max_depth - node->depth) * ROW_HEIGHT);
    }
    output_format(out, "</svg>\n");
}
