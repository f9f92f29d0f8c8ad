// Command go-workloads implements some of the C workloads with goroutines. "go-workloads NAME [OPTION=VALUE ...]"
// takes the arguments of the C program NAME, and prints the same metrics.
package main

import (
	"fmt"
	"os"
	"sort"
)

var workloads = map[string]func(*options){
	"condvar":   runCondvar,
	"create":    runCreate,
	"handoff":   runHandoff,
	"pipe":      runPipe,
	"semaphore": runChannelRing,
	"server":    runServer,
	"waiters":   runWaiters,
	"yield":     runYield,
}

func main() {
	if len(os.Args) < 2 || workloads[os.Args[1]] == nil {
		var names []string
		for name := range workloads {
			names = append(names, name)
		}
		sort.Strings(names)
		exitWithMessage(2, "usage: go-workloads NAME [OPTION=VALUE ...], where NAME is one of %v", names)
	}
	workloads[os.Args[1]](parseOptions(os.Args[2:]))
}

func exitWithMessage(status int, format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	os.Exit(status)
}

func skipWorkload(reason string) {
	fmt.Println("SKIP:", reason)
	os.Exit(77)
}

func check(condition bool, expectation string) {
	if !condition {
		exitWithMessage(1, "check failed: expected %s", expectation)
	}
}

func checkError(err error) {
	if err != nil {
		exitWithMessage(1, "failed: %v", err)
	}
}
