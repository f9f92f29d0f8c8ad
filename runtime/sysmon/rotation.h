// sysmon's scan of the Ms that have no P: it keeps their number and their share of the CPUs within bounds.
#pragma once

#include "runtime/sysmon/scan.h"

// `queue_length` is the number of Gs that wait for the group's Ps.
void rotation_scan(struct scan *scan, struct group *group, uint32_t queue_length);

// An idle P has work and no M can be started: marks `group` saturated and, if the kernel has recently
// refused an M, interrupts the call of a blocked M.
void rotation_handle_m_shortage(struct scan *scan, struct group *group);

// For an M that has lost its P while blocked in a page fault, and has no detach slot. An IPI would abort the
// fault, so rotation_scan_blocked_ms sends one only once the M runs again.
void rotation_watch_blocked_m(struct m *m);
void rotation_scan_blocked_ms(struct scan *scan);
