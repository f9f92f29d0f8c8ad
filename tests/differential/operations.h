// The operations, by the file that defines them.
#pragma once
#include "workers.h"

// descriptors.c
operation create_channel, close_slot, duplicate_slot, set_nonblocking, change_socket_option, shut_down_socket,
    accept_connection, connect_to_listener;

// transfers.c
operation read_slot, write_slot, fill_slot;

// polling.c
operation poll_slots, change_epoll_member, wait_in_epoll;

// signals.c
operation change_mask, change_action, change_signal_stack, send_signal, read_pending_signals, wait_for_signal;
void signals_init(void);

// A thread blocks these before it uses a signalfd, since a handler would race with the read.
sigset_t get_signalfd_set(void);
void block_signalfd_set(void);

// Returns NULL, or `storage` filled with a random signal mask for the duration of a call. Call begin_wait
// first.
const sigset_t *choose_temporary_mask(sigset_t *storage);

// memory.c
operation change_mapping, access_page, wait_on_futex, wake_futex;
void memory_init(void);

// processes.c
operation run_child, wait_for_paused_child, kill_paused_child, replace_worker, change_thread_state;
