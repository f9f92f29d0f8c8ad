// A library to preload. It clears HWCAP2_FSGSBASE in the result of __getauxval, as on Linux before 5.9.
#include "../support/check.h"
#include <asm/hwcap2.h>
#include <dlfcn.h>
#include <sys/auxv.h>

unsigned long __getauxval(unsigned long type) {
    unsigned long (*real_getauxval)(unsigned long) = dlsym(RTLD_NEXT, "getauxval");
    return real_getauxval(type) & ~(type == AT_HWCAP2 ? (unsigned long)HWCAP2_FSGSBASE : 0);
}
