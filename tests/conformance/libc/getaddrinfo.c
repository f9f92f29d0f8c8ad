// Many threads resolve "localhost" concurrently, directly and through getaddrinfo_a's helper threads, and
// each gets the result of its own request. Only the hosts file is consulted.
#include "check.h"
#include <netdb.h>
#include <nss.h>

static const struct addrinfo hints = {
    .ai_family = AF_INET, .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};

static void expect_address(struct addrinfo *result, const struct sockaddr_in *expected_address) {
    struct sockaddr_in *addr = (void *)result->ai_addr;
    CHECK(addr->sin_addr.s_addr == expected_address->sin_addr.s_addr &&
              addr->sin_port == expected_address->sin_port,
          "the resolved address or port differs from the request");
    freeaddrinfo(result);
}

static void run_worker(long id) {
    struct sockaddr_in expected_address;
    char port[8];
    bind_tcp_socket(&expected_address);
    sprintf(port, "%d", ntohs(expected_address.sin_port));
    for (int round = 0; round < 5; round++) {
        struct addrinfo *result;
        int err = getaddrinfo("localhost", port, &hints, &result);
        CHECK(!err, "getaddrinfo: %s", gai_strerror(err));
        expect_address(result, &expected_address);
    }
    struct gaicb request = {"localhost", port, &hints}, *list[] = {&request};
    REQUIRE(getaddrinfo_a(GAI_WAIT, list, 1, NULL) == 0);
    CHECK(!gai_error(&request), "getaddrinfo_a: %s", gai_strerror(gai_error(&request)));
    expect_address(request.ar_result, &expected_address);
}

int main(void) {
    REQUIRE(__nss_configure_lookup("hosts", "files") == 0);
    run_threads(get_thread_count(), run_worker);
}
