#!/bin/bash
# goro.py names structure members and enum constants in strings. Each of them exists in the library.
. "$(dirname "$0")/gdb.bash"

run_gdb -x libgoro.so-gdb.py -x "$SOURCE_DIR/gdb_fields.py" -iex 'set auto-load python-scripts off' libgoro.so
assert_gdb_output 'all \d+ members exist~'
