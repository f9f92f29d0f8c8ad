// A circular, intrusive, doubly linked list. Its head is a pointer to the first node, or NULL if it is empty.
#pragma once

#include "runtime/base/base.h"

struct list_node {
    struct list_node *next, *previous;
};

static inline void list_append(struct list_node **first, struct list_node *node) {
    if (!*first) {
        *first = node->next = node->previous = node;
        return;
    }
    node->next = *first;
    node->previous = (*first)->previous;
    node->previous->next = node;
    node->next->previous = node;
}

static inline void list_prepend(struct list_node **first, struct list_node *node) {
    list_append(first, node);
    *first = node;
}

// Returns NULL after the last node.
static inline struct list_node *list_next(const struct list_node *first, const struct list_node *node) {
    return node->next == first ? NULL : node->next;
}

static inline void list_remove(struct list_node **first, struct list_node *node) {
    if (*first == node)
        *first = list_next(node, node);
    node->previous->next = node->next;
    node->next->previous = node->previous;
}
