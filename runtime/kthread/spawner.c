#include "runtime/kthread/spawner.h"

#include <sys/prctl.h>

#include "runtime/kthread/m_sleep.h"
#include "runtime/kthread/syscall_proxy.h"

struct clone_request {
    const struct m_config *config;
    struct m *result;
};

static void run_spawner(struct m *self) {
    SYS(prctl, PR_SET_NAME, "goro-spawner");
    while (!self->must_exit)
        remote_call_serve(self, syscall_proxy_get_poll_deadline(self));
}

struct m *spawner_start(struct m *self) {
    return m_start_service(self, run_spawner);
}

static void serve_clone_request(struct m *spawner, void *argument) {
    struct clone_request *request = argument;
    request->result = m_clone(spawner, request->config);
}

struct m *spawner_clone_m(struct m *spawner, const struct m_config *config) {
    struct clone_request request = {.config = config};
    remote_call_run(spawner, REMOTE_CALL_IN_LOOP, serve_clone_request, &request);
    return request.result;
}
