package main

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

func runCreate(opts *options) {
	batchSize, duration := opts.getInteger("batch", 1, 1), opts.getDuration()
	opts.finish()

	runCounts := make([]int, batchSize)
	var group sync.WaitGroup
	loop := startTimedLoop(duration)
	for loop.shouldContinue() {
		group.Add(batchSize)
		for i := range runCounts {
			go func(i int) {
				runCounts[i]++
				group.Done()
			}(i)
		}
		group.Wait()
	}
	for _, runCount := range runCounts {
		check(runCount == loop.iterationCount, "one run of each goroutine per iteration")
	}
	loop.reportOperations("create", batchSize)
}

// readStatusKiB returns the value of a field of /proc/self/status, such as VmRSS.
func readStatusKiB(key string) int {
	status, err := os.ReadFile("/proc/self/status")
	checkError(err)
	_, suffix, isPresent := strings.Cut(string(status), "\n"+key+":")
	check(isPresent, key+" in /proc/self/status")
	size, err := strconv.Atoi(strings.Fields(suffix)[0])
	checkError(err)
	return size
}

func runWaiters(opts *options) {
	count := opts.getInteger("threads", 10000, 1)
	opts.finish()

	emptyChannel := make(chan struct{})
	var started sync.WaitGroup
	started.Add(count)
	initialRSS, initialPageTables := readStatusKiB("VmRSS"), readStatusKiB("VmPTE")
	startCPUTime, start := getCPUTime(), time.Now()
	for i := 0; i < count; i++ {
		go func() {
			started.Done()
			<-emptyChannel
		}()
	}
	started.Wait()
	reportMetric("create", float64(time.Since(start))/float64(count), "ns")
	reportMetric("cpu_per_operation", float64(getCPUTime()-startCPUTime)/float64(count), "ns")
	pageTables := readStatusKiB("VmPTE") - initialPageTables
	reportMetric("page_tables", float64(pageTables)/float64(count), "KiB")
	reportMetric("memory", float64(readStatusKiB("VmRSS")-initialRSS+pageTables)/float64(count), "KiB")
	reportMetric("threads", float64(count), "threads")
}
