#include "preload/patch/trap_log.h"

#include "preload/patch/address_hash.h"

#include <dlfcn.h>
#include <link.h>

enum { MAX_PROBES = 16 };

PER_PROCESS struct trap_log trap_log;

// Copies the name, since the object may be unloaded before the log is read.
static void record_object(struct trap_site *site, uintptr_t address) {
    struct dl_find_object found;
    site->offset = address;
    if (_dl_find_object((void *)address, &found))
        return;
    site->offset -= found.dlfo_link_map->l_addr;
    const char *name = *found.dlfo_link_map->l_name ? found.dlfo_link_map->l_name : "program";
    for (const char *cursor = name; *cursor; cursor++)
        if (*cursor == '/')
            name = cursor + 1;
    for (size_t i = 0; name[i] && i < sizeof site->object - 1; i++)
        site->object[i] = name[i];
}

void trap_log_add(uintptr_t address) {
    trap_log.count++;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct trap_site *site =
            &trap_log.sites[(hash_address(address, TRAP_SITE_BITS) + probe) % TRAP_SITES];
        uintptr_t key = site->address;
        if (!key && compare_swap(&site->address, &key, address))
            record_object(site, address);
        else if (key != address)
            continue;
        site->count++;
        return;
    }
}
