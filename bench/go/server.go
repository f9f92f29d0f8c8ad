package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func echoRequests(connection net.Conn) {
	defer connection.Close()
	for request := make([]byte, 512); ; {
		size, err := connection.Read(request)
		if err != nil {
			return
		}
		_, err = connection.Write(request[:size])
		checkError(err)
	}
}

// runServer starts a goroutine per connection. The load generator, in the directory of this program,
// verifies the replies and prints the metrics.
func runServer(opts *options) {
	connectionCount, duration := opts.getInteger("connections", 1000, 1), opts.getDuration()
	loadCPU := opts.getInteger("load_cpu", -1, -1)
	opts.finish()
	var limit syscall.Rlimit
	checkError(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	if uint64(connectionCount)+100 > limit.Max {
		skipWorkload("RLIMIT_NOFILE is too low for the connection count")
	}

	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	checkError(err)
	go func() {
		for i := 0; i < connectionCount; i++ {
			connection, err := listener.Accept()
			checkError(err)
			go echoRequests(connection)
		}
	}()

	ownPath, err := os.Executable()
	checkError(err)
	load := exec.Command(filepath.Join(filepath.Dir(ownPath), "load"),
		fmt.Sprint("port=", listener.Addr().(*net.TCPAddr).Port),
		fmt.Sprint("connections=", connectionCount),
		fmt.Sprint("ms=", duration.Milliseconds()),
		fmt.Sprint("cpu=", loadCPU))
	load.Stdout, load.Stderr = os.Stdout, os.Stderr
	checkError(load.Run())
}
