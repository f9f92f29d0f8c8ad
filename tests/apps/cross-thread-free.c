// usage: cross-thread-free SYMBOL ROUND_COUNT
// In each round, short-lived threads allocate blocks that other threads verify and free. SYMBOL must resolve,
// which shows that the allocator under test is loaded.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREAD_COUNT = 32, SLOT_COUNT = 1024 };
static size_t *slots[SLOT_COUNT];

// Every word of a block holds the block's length in words.
static void *exchange_blocks(void *arg) {
    unsigned seed = (size_t)arg;
    for (int i = 0; i < 2000; i++) {
        size_t word_count = 2 + rand_r(&seed) % (i % 100 ? 100 : 20000);
        size_t *block = malloc(word_count * sizeof *block);
        for (size_t word = 0; word < word_count; word++)
            block[word] = word_count;
        block = __atomic_exchange_n(&slots[rand_r(&seed) % SLOT_COUNT], block, __ATOMIC_ACQ_REL);
        for (size_t word = 0; block && word < block[0]; word++)
            assert(block[word] == block[0]);
        free(block);
    }
    return NULL;
}

int main(int argc, char **argv) {
    assert(argc == 3 && dlsym(RTLD_DEFAULT, argv[1]));
    for (long round = 0; round < atol(argv[2]); round++) {
        pthread_t threads[THREAD_COUNT];
        int status;
        for (long i = 0; i < THREAD_COUNT; i++)
            assert(!pthread_create(&threads[i], NULL, exchange_blocks, (void *)(round * THREAD_COUNT + i)));
        for (int i = 0; i < THREAD_COUNT; i++)
            assert(!pthread_join(threads[i], NULL));
        pid_t child = fork();
        if (!child)
            _exit(exchange_blocks(NULL) != NULL);
        assert(waitpid(child, &status, 0) == child && status == 0);
    }
    puts("ok");
}
