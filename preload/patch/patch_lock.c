#include "preload/patch/patch_lock.h"

STARTUP_DATA struct lock patch_lock;
