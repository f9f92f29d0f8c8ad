// Each live thread has a /proc/self/task/TID that describes it, /proc/thread-self links to that, and
// /proc/self/task lists exactly the program's threads.
#include "check.h"
#include <dirent.h>

static pid_t tids[MAX_THREADS];
static pthread_barrier_t barrier;

static void run_worker(long id) {
    char path[64], link[64] = "";
    int pid = 0;
    tids[id] = gettid();
    sprintf(path, "/proc/self/task/%d/stat", tids[id]);
    FILE *stat = fopen(path, "r");
    CHECK(stat && fscanf(stat, "%d", &pid) == 1 && pid == tids[id], "%s is missing or not this thread's",
          path);
    sprintf(path, "%d/task/%d", getpid(), tids[id]);
    REQUIRE(readlink("/proc/thread-self", link, sizeof link - 1) > 0);
    CHECK(!strcmp(link, path), "/proc/thread-self is %s, expected %s", link, path);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static int count_listed_tasks(int *matched_count) {
    DIR *dir = opendir("/proc/self/task");
    int total = *matched_count = 0;
    REQUIRE(dir);
    for (struct dirent *entry; (entry = readdir(dir));) {
        total += entry->d_name[0] != '.';
        for (int i = 0; i < get_thread_count(); i++)
            *matched_count += atoi(entry->d_name) == tids[i];
    }
    closedir(dir);
    return total;
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&barrier, NULL, get_thread_count() + 1);
    start_threads(threads, get_thread_count(), run_worker);
    pthread_barrier_wait(&barrier);
    int matched_count, total = count_listed_tasks(&matched_count);
    CHECK(matched_count == get_thread_count(), "only %d of %d threads are listed", matched_count,
          get_thread_count());
    CHECK(total == get_thread_count() + 1, "%d tasks are listed for %d threads", total,
          get_thread_count() + 1);
    pthread_barrier_wait(&barrier);
    join_threads(threads, get_thread_count());
    WAIT_UNTIL((total = count_listed_tasks(&matched_count)) == 1, "%d tasks are listed with one thread left",
               total);
}
