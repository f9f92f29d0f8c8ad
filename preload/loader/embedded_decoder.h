// The patcher's instruction decoder, Zydis. Distributions ship it only as a shared library, which every
// process would have to load, and activation may not call dlopen. So the build embeds that library's image in
// this one (see embed-library), and it is relocated when the first site is patched.
#pragma once

#include <stdbool.h>

// Makes the decoder's functions callable. Returns false if the kernel refuses; a later call tries again.
// Async-signal-safe. Callers must exclude each other.
bool embedded_decoder_load(void);
