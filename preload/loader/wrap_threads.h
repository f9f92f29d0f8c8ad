// The implementation of the exported pthread_create, whose own address could resolve to another library's
// wrapper.
#pragma once

#include <pthread.h>

int create_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg);
