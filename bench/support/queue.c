#include "bench.h"

struct queue {
    pthread_mutex_t mutex;
    pthread_cond_t not_empty, not_full;
    long capacity, push_count, pop_count;
    bool is_closed;
    long *items;
};

struct queue *create_queue(long capacity) {
    struct queue *queue = allocate_array(1, sizeof *queue);
    CHECK(pthread_mutex_init(&queue->mutex, NULL) == 0);
    CHECK(pthread_cond_init(&queue->not_empty, NULL) == 0 && pthread_cond_init(&queue->not_full, NULL) == 0);
    queue->capacity = capacity;
    queue->items = allocate_array(capacity, sizeof *queue->items);
    return queue;
}

void push_item(struct queue *queue, long item) {
    pthread_mutex_lock(&queue->mutex);
    while (queue->push_count - queue->pop_count == queue->capacity)
        pthread_cond_wait(&queue->not_full, &queue->mutex);
    queue->items[queue->push_count++ % queue->capacity] = item;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->not_empty);
}

bool pop_item(struct queue *queue, long *item) {
    pthread_mutex_lock(&queue->mutex);
    while (queue->push_count == queue->pop_count && !queue->is_closed)
        pthread_cond_wait(&queue->not_empty, &queue->mutex);
    bool has_item = queue->push_count > queue->pop_count;
    if (has_item)
        *item = queue->items[queue->pop_count++ % queue->capacity];
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->not_full);
    return has_item;
}

void close_queue(struct queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_broadcast(&queue->not_empty);
}
