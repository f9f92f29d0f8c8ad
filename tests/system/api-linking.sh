#!/bin/bash
# goro.h finds the library from PIE and non-PIE executables and from a plugin, in C and C++. All of them also run
# without the library.
. "$(dirname "$0")/api-linking.bash"

test_client gcc -std=c89 -fPIE -pie
test_client gcc -O2 -fPIE -no-pie
test_client gcc -O2 -fno-pic -no-pie
test_client gcc -O2 -flto -fvisibility=hidden -Wl,--as-needed
test_client g++ -x c++ -std=c++98
test_client g++ -x c++ -std=c++20 -fno-pic -no-pie

cat >load-plugin.c <<'C'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "plugin_main"))(); }
C
compile_client gcc -shared -fPIC -Wl,-z,defs -Dmain=plugin_main -o plugin.so
gcc -fno-pic -no-pie load-plugin.c || fail "compiling load-plugin.c failed"
assert_client_status "a plugin"

compile_client gcc -static
run_native ./a.out || fail "the static executable exited with status $?"
