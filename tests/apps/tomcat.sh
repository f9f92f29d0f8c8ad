#!/bin/bash
# Embedded Tomcat 10: the default pool of 200 workers serves 128 connections for the first 5 s after start-up.
. "$(dirname "$0")/common.sh"
jars=(/usr/share/java/tomcat10-embed-core.jar /usr/share/java/tomcat10-annotations-api.jar)
require_programs java javac "${jars[@]}" wrk ss $PYTHON
class_path=${jars[0]}:${jars[1]}:.
generate_text 100 >page && truncate -s 2048 page
cat >Main.java <<'JAVA'
import jakarta.servlet.http.*;
import java.io.IOException;
import java.nio.file.*;
import org.apache.catalina.startup.Tomcat;

public class Main {
    public static void main(String[] args) throws Exception {
        byte[] page = Files.readAllBytes(Path.of("page"));
        var tomcat = new Tomcat();
        tomcat.setBaseDir("base");
        tomcat.setPort(Integer.parseInt(args[0]));
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "page", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.setContentType("text/plain");
                response.setContentLength(page.length);
                response.getOutputStream().write(page);
            }
        });
        context.addServletMappingDecoded("/", "page");
        tomcat.start();
        tomcat.getServer().await();
    }
}
JAVA
java_options=(-XX:-UsePerfData -XX:TieredStopAtLevel=1)
run_native javac "${java_options[@]/#/-J}" -proc:none -cp "$class_path" Main.java >javac.log 2>&1 ||
    fail "javac exited with status $?"
port=$(find_free_port)
start_tested_server java "${java_options[@]}" -Xmx256m -Djava.net.preferIPv4Stack=true -Djava.io.tmpdir="$TEST_DIR" -cp "$class_path" Main "$port"
wait_for_port "$port"
wait_until grep -q 'Starting ProtocolHandler' server.log
run_http_load "http://127.0.0.1:$port/" 128 "$(scale_count 5)" page
# The JVM exits with status 128 + SIGTERM.
stop_server 143
! grep -q SEVERE server.log || fail "server.log contains a SEVERE message"
report_metric "$RATE" requests/s
