#!/bin/bash
# Headless Chromium: starts its processes, loads a local page whose JavaScript builds and lays out a table, and dumps the DOM.
. "$(dirname "$0")/common.sh"
require_programs chromium $PYTHON
row_count=$(scale_count 15000)
cat >page.html <<HTML
<!DOCTYPE html>
<title>table</title>
<table id="table"></table>
<script>
const table = document.getElementById("table");
let value = 1;
for (let index = 0; index < $row_count; index++) {
  value = value * 48271 % 2147483647;
  table.insertRow().insertCell().textContent = value + " record " + index + " tag" + value % 997;
  // Reading offsetHeight forces a synchronous layout.
  if (index % 500 == 0 && table.offsetHeight == 0) throw new Error("table.offsetHeight is 0");
}
</script>
HTML
# Chromium must not use the user's configuration, D-Bus or DNS.
export HOME=$TEST_DIR XDG_CONFIG_HOME=$TEST_DIR/config XDG_CACHE_HOME=$TEST_DIR/cache DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled:
# Chromium exits without reaping its children. A subreaper waits for them, so that their CPU time is counted.
cat >subreaper.py <<'PY'
import contextlib, ctypes, os, subprocess, sys

PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
status = subprocess.call(sys.argv[1:])
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
sys.exit(status)
PY
WRAP=("$PYTHON" subreaper.py "${WRAP[@]}")
START_MS=$(get_time_ms)
run_tested chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir="$TEST_DIR/profile" --dump-dom "file://$TEST_DIR/page.html" >dom.html 2>chromium.log ||
    fail "chromium exited with status $?"
elapsed_ms=$(get_elapsed_ms)
grep -oP '(?<=<td>)[^<]*' dom.html >cells
generate_text "$row_count" | cmp - cells || fail "the table cells differ from the $row_count expected rows"
report_metric "$elapsed_ms" ms
