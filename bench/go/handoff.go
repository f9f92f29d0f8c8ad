package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

// The constants and the protocol are those of workloads/handoff.c. Run with GOMAXPROCS=1 or others=busy.
const (
	maxSamples      = 100000
	warmupCallCount = 3
	batchSize       = 200
	computeDuration = 30 * time.Millisecond
)

type handoffState struct {
	call                            blockingCall
	blockDuration                   time.Duration
	isPeerBusy                      bool
	sampleRequested, sampleFinished chan struct{}
	hasEntered, hasReturned         atomic.Bool
	peerStartTime, releaseTime      time.Time
	hasOverlapped                   bool
}

func (state *handoffState) runPeer() {
	for range state.sampleRequested {
		for !state.hasEntered.Load() {
			runtime.Gosched()
		}
		state.peerStartTime = time.Now()
		state.hasOverlapped = !state.hasReturned.Load()
		if state.call.release != nil {
			time.Sleep(state.blockDuration)
			state.releaseTime = time.Now()
			state.call.release()
			for state.isPeerBusy && !state.hasReturned.Load() {
			}
		}
		state.sampleFinished <- struct{}{}
	}
}

func (state *handoffState) runNonblockingBatch() {
	for i := 0; i < batchSize; i++ {
		state.call.enter()
	}
}

func (state *handoffState) takeSample(scenario string) (handoff, resume time.Duration) {
	if scenario == "rare" {
		state.runNonblockingBatch()
	}
	state.call.arm()
	if scenario == "after-computing" {
		for start := time.Now(); time.Since(start) < computeDuration; {
		}
	}
	state.hasEntered.Store(false)
	state.hasReturned.Store(false)
	state.sampleRequested <- struct{}{}

	start := time.Now()
	state.hasEntered.Store(true)
	state.call.enter()
	end := time.Now()
	state.hasReturned.Store(true)

	<-state.sampleFinished
	check(state.call.release == nil || state.hasOverlapped, "the call to block until the peer released it")
	return state.peerStartTime.Sub(start), end.Sub(state.releaseTime)
}

func (state *handoffState) measureBlocking(scenario string, duration time.Duration) {
	var handoffs, resumes []time.Duration
	overlapCount := 0
	for start := time.Now(); len(handoffs) < maxSamples && time.Since(start) < duration; {
		handoff, resume := state.takeSample(scenario)
		handoffs, resumes = append(handoffs, handoff), append(resumes, resume)
		if state.hasOverlapped {
			overlapCount++
		}
	}
	reportSamples("handoff", handoffs)
	if state.call.release != nil {
		reportSamples("resume", resumes)
	}
	reportMetric("overlapped", 100*float64(overlapCount)/float64(len(handoffs)), "%")
}

func (state *handoffState) measureNonblocking(duration time.Duration) {
	var batchDurations []time.Duration
	state.hasEntered.Store(false)
	state.sampleRequested <- struct{}{}
	for measurementStart := time.Now(); len(batchDurations) < maxSamples && time.Since(measurementStart) < duration; {
		start := time.Now()
		state.runNonblockingBatch()
		batchDurations = append(batchDurations, time.Since(start))
	}
	sortSamples(batchDurations)
	reportMetric("call", float64(batchDurations[len(batchDurations)/2])/batchSize, "ns")
}

func spinForever() {
	for {
	}
}

func runHandoff(opts *options) {
	name := opts.getChoice("call", "futex", "flock", "fsync", "read", "waitpid")
	scenario := opts.getChoice("scenario", "back-to-back", "after-computing", "rare", "never")
	isPeerBusy := opts.getChoice("peer", "idle", "busy") == "busy"
	duration := opts.getDuration()
	areOthersBusy := opts.getChoice("others", "idle", "busy") == "busy"
	cpuCount := opts.getInteger("cpus", runtime.NumCPU(), 1)
	blockDuration := time.Duration(opts.getInteger("block_us", 200, 1)) * time.Microsecond
	opts.finish()

	// The channels are buffered so that, like sem_post, a send never blocks.
	state := handoffState{call: calls[name](), isPeerBusy: isPeerBusy, blockDuration: blockDuration}
	state.sampleRequested, state.sampleFinished = make(chan struct{}, 1), make(chan struct{}, 1)
	if (scenario == "rare" || scenario == "never") && !state.call.hasNonblockingForm {
		skipWorkload("this scenario needs a call with a non-blocking form: futex, flock or read")
	}
	go state.runPeer()
	for i := 1; areOthersBusy && i < cpuCount; i++ {
		go spinForever()
	}
	for i := 0; i < warmupCallCount; i++ {
		state.takeSample("back-to-back")
	}
	if scenario == "never" {
		state.measureNonblocking(duration)
	} else {
		state.measureBlocking(scenario, duration)
	}
}
