// Implements goro_request, the entry point of goro.h.
#pragma once

// Reapplies the program's earlier requests after a reactivation, as in a fork child.
void api_reapply_requests(void);
