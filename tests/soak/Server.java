// usage: java Server SOCKET
// An echo server with a thread per connection. It passes each input line through the mechanism that the line's
// first character selects, and replies with the line reversed.
import java.io.*;
import java.net.*;
import java.nio.channels.*;
import java.util.concurrent.*;

public class Server {
    static final ScheduledExecutorService pool = Executors.newScheduledThreadPool(8);
    static volatile Object garbage;

    static <T> FutureTask<T> startTask(Callable<T> body) {
        var task = new FutureTask<>(body);
        new Thread(task).start();
        return task;
    }

    static String passViaInterrupt(String line) throws Exception {
        var result = new CompletableFuture<String>();
        var sleeper = new Thread(() -> {
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                result.complete(line);
            }
        });
        sleeper.start();
        sleeper.interrupt();
        return result.get();
    }

    // Allocates garbage to trigger collections, and therefore safepoints.
    static String passViaAllocation(String line) {
        for (int i = 0; i < 64; i++) garbage = line.toCharArray();
        return new String(line.toCharArray());
    }

    static String passViaMechanism(String line) throws Exception {
        switch (line.charAt(0) % 4) {
        case 0: return startTask(() -> line).get();
        case 1: return pool.schedule(() -> line, line.length(), TimeUnit.MICROSECONDS).get();
        case 2: return passViaInterrupt(line);
        default: return passViaAllocation(line);
        }
    }

    static void serveConnection(SocketChannel channel) {
        try (channel) {
            var input = new BufferedReader(new InputStreamReader(Channels.newInputStream(channel)));
            var output = Channels.newOutputStream(channel);
            for (String line; (line = input.readLine()) != null;)
                output.write((new StringBuilder(passViaMechanism(line)).reverse() + "\n").getBytes());
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] args) throws IOException {
        var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        listener.bind(UnixDomainSocketAddress.of(args[0]), 128);
        System.out.println("ready for connections");
        for (;;) {
            SocketChannel channel = listener.accept();
            new Thread(() -> serveConnection(channel)).start();
        }
    }
}
