package main

import (
	"encoding/binary"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	mainActive = iota
	peerActive
)

func runCondvar(opts *options) {
	duration := opts.getDuration()
	opts.finish()

	var mutex sync.Mutex
	mainReady, peerReady := sync.NewCond(&mutex), sync.NewCond(&mutex)
	active, activationCount := mainActive, 0
	go func() {
		mutex.Lock()
		for {
			for active != peerActive {
				peerReady.Wait()
			}
			activationCount++
			active = mainActive
			mainReady.Signal()
		}
	}()

	mutex.Lock()
	loop := startTimedLoop(duration)
	for loop.shouldContinue() {
		active = peerActive
		peerReady.Signal()
		for active != mainActive {
			mainReady.Wait()
		}
	}
	check(activationCount == loop.iterationCount, "one activation of the peer per iteration")
	loop.reportOperations("switch", 2)
}

// runChannelRing is the equivalent of the ring of semaphores, with unbuffered channels.
func runChannelRing(opts *options) {
	count, duration := opts.getInteger("threads", 2, 2), opts.getDuration()
	opts.finish()

	hopCount := 0
	first := make(chan struct{})
	last := first
	for i := 1; i < count; i++ {
		next := make(chan struct{})
		go func(in <-chan struct{}, out chan<- struct{}) {
			for range in {
				hopCount++
				out <- struct{}{}
			}
		}(last, next)
		last = next
	}

	loop := startTimedLoop(duration)
	for loop.shouldContinue() {
		hopCount++
		first <- struct{}{}
		<-last
	}
	check(hopCount == loop.iterationCount*count, "one hop per goroutine and iteration")
	loop.reportOperations("switch", count)
	reportMetric("threads", float64(count), "threads")
}

func runYield(opts *options) {
	duration := opts.getDuration()
	opts.finish()

	var active atomic.Int32
	activationCount := 0
	go func() {
		for {
			for active.Load() == mainActive {
				runtime.Gosched()
			}
			activationCount++
			active.Store(mainActive)
		}
	}()

	loop := startTimedLoop(duration)
	for loop.shouldContinue() {
		active.Store(peerActive)
		for active.Load() == peerActive {
			runtime.Gosched()
		}
	}
	check(activationCount == loop.iterationCount, "one activation of the peer per iteration")
	loop.reportOperations("switch", 2)
}

func transferMessage(readOrWrite func([]byte) (int, error), data []byte) {
	size, err := readOrWrite(data)
	checkError(err)
	check(size == len(data), "a complete message")
}

func runPipe(opts *options) {
	duration := opts.getDuration()
	opts.finish()

	requestReader, requestWriter, err := os.Pipe()
	checkError(err)
	replyReader, replyWriter, err := os.Pipe()
	checkError(err)
	go func() {
		for value := make([]byte, 8); ; {
			transferMessage(requestReader.Read, value)
			transferMessage(replyWriter.Write, value)
		}
	}()

	value, reply := make([]byte, 8), make([]byte, 8)
	loop := startTimedLoop(duration)
	for loop.shouldContinue() {
		binary.LittleEndian.PutUint64(value, uint64(loop.iterationCount))
		transferMessage(requestWriter.Write, value)
		transferMessage(replyReader.Read, reply)
		check(binary.LittleEndian.Uint64(reply) == uint64(loop.iterationCount), "the reply to equal the request")
	}
	loop.reportOperations("switch", 2)
	// Otherwise a finalizer could close the pipe while the peer reads it.
	runtime.KeepAlive(requestWriter)
}
