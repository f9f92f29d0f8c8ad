package main

import (
	"fmt"
	"math"
	"sort"
	"syscall"
	"time"
)

// timedLoop is the equivalent of struct timed_loop in support/bench.h.
type timedLoop struct {
	iterationCount, nextCheckIteration, warmupIterationCount int
	duration                                                 time.Duration
	start                                                    time.Time
	startCPUTime                                             time.Duration
	nsPerIteration, cpuNsPerIteration                        float64
}

func startTimedLoop(duration time.Duration) *timedLoop {
	return &timedLoop{nextCheckIteration: 1, duration: duration, start: time.Now()}
}

func (loop *timedLoop) shouldContinue() bool {
	if loop.iterationCount == loop.nextCheckIteration && !loop.checkDeadline() {
		return false
	}
	loop.iterationCount++
	return true
}

func (loop *timedLoop) checkDeadline() bool {
	elapsed := time.Since(loop.start)
	if loop.warmupIterationCount == 0 && elapsed >= loop.duration/10 {
		loop.warmupIterationCount = loop.iterationCount
		loop.startCPUTime = getCPUTime()
		loop.start = time.Now()
	} else if loop.warmupIterationCount > 0 && elapsed >= loop.duration {
		measuredCount := float64(loop.iterationCount - loop.warmupIterationCount)
		loop.nsPerIteration = float64(elapsed) / measuredCount
		loop.cpuNsPerIteration = float64(getCPUTime()-loop.startCPUTime) / measuredCount
		return false
	}
	loop.nextCheckIteration = loop.iterationCount + loop.iterationCount/16 + 1
	return true
}

func (loop *timedLoop) reportOperations(name string, operationsPerIteration int) {
	reportMetric(name, loop.nsPerIteration/float64(operationsPerIteration), "ns")
	reportMetric("cpu_per_operation", loop.cpuNsPerIteration/float64(operationsPerIteration), "ns")
}

func getCPUTime() time.Duration {
	var usage syscall.Rusage
	checkError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportMetric(name string, value float64, unit string) {
	fmt.Printf("%s %.2f %s\n", name, value, unit)
}

func sortSamples(samples []time.Duration) {
	sort.Slice(samples, func(i, j int) bool { return samples[i] < samples[j] })
}

func getBucketLowerBound(sample time.Duration) float64 {
	return math.Round(math.Pow(10, math.Floor(5*math.Log10(math.Max(float64(sample), 10)))/5))
}

func reportSamples(name string, samples []time.Duration) {
	sortSamples(samples)
	count := len(samples)
	fmt.Printf("%s.p50 %d ns\n", name, samples[count/2])
	fmt.Printf("%s.p99 %d ns\n", name, samples[count*99/100])
	fmt.Printf("%s.max %d ns\n", name, samples[count-1])
	fmt.Printf("%s.histogram", name)
	for first, end := 0, 0; first < count; first = end {
		lowerBound := getBucketLowerBound(samples[first])
		for end < count && getBucketLowerBound(samples[end]) == lowerBound {
			end++
		}
		fmt.Printf(" %.0f:%d", lowerBound, end-first)
	}
	fmt.Println()
}
