#!/bin/bash
# Java: 2,000 blocked platform threads use fewer than 32 kernel threads, and all finish when released.
. "$(dirname "$0")/common.sh"
require_programs java javac
cat >Main.java <<'JAVA'
import java.io.FileInputStream;
import java.util.concurrent.*;

public class Main {
    public static void main(String[] args) throws Exception {
        CountDownLatch started = new CountDownLatch(2000), released = new CountDownLatch(1), finished = new CountDownLatch(2000);
        for (int i = 0; i < 2000; i++)
            new Thread(new FutureTask<>(() -> { started.countDown(); released.await(); finished.countDown(); return 0; })).start();
        started.await();
        System.out.println("ready");
        new FileInputStream("release").read();
        released.countDown();
        finished.await();
    }
}
JAVA
mkfifo release
run_native javac -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 Main.java || fail "javac exited with status $?"
start_tested_server java -XX:-UsePerfData -Xmx96m -cp . Main
wait_until grep -qx ready server.log
assert_multiplexed 2000 31
record_cpu_ms "$(get_server_cpu_ms)"
run_native sh -c ': >release' || fail "the JVM did not open the release FIFO"
wait "$PID" || fail "java exited with status $?"
STARTED_PIDS=()
assert_equal output "$(cat server.log)" ready
report_metric "$KERNEL_THREAD_COUNT" "kernel threads for 2000 threads"
