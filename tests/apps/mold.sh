#!/bin/bash
# mold: 20 links of libstdc++.a into a shared library, each a short process with 8 oneTBB threads.
. "$(dirname "$0")/common.sh"
archives=(/usr/lib/gcc/x86_64-linux-gnu/*/libstdc++.a)
require_programs mold "${archives[0]}"
link_count=$(scale_count 20)
options=(--no-fork --thread-count=8 -m elf_x86_64 -shared --build-id --gc-sections -Map=output.map --whole-archive "${archives[0]}")
run_native mold "${options[@]}" -o output.so >mold.log 2>&1 || fail "the native link exited with status $?"
mv output.so expected.so
START_MS=$(get_time_ms)
for ((index = 0; index < link_count; index++)); do
    run_tested mold "${options[@]}" -o output.so >mold.log 2>&1 || fail "link $index exited with status $?"
    mv output.so "output$index.so"
done
elapsed_ms=$(get_elapsed_ms)
for ((index = 0; index < link_count; index++)); do
    cmp expected.so "output$index.so" || fail "the output of link $index differs from the native output"
done
report_metric "$elapsed_ms" ms
