package main

import (
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Constants that package syscall does not define.
const (
	futexWait    = 0
	futexWake    = 1
	fadvRandom   = 1
	fadvDontNeed = 4
	tmpfsMagic   = 0x01021994
)

const blockSize = 4096

type blockingCall struct {
	arm                func() // makes the next enter block
	enter              func()
	release            func() // unblocks enter from another goroutine; nil for disk I/O
	hasNonblockingForm bool
}

var calls = map[string]func() blockingCall{
	"futex":   newFutexCall,
	"flock":   newFlockCall,
	"fsync":   newFsyncCall,
	"read":    newReadCall,
	"waitpid": newWaitpidCall,
}

func newFutexCall() blockingCall {
	page, err := syscall.Mmap(-1, 0, blockSize, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_SHARED|syscall.MAP_ANON)
	checkError(err)
	word := (*int32)(unsafe.Pointer(&page[0]))
	futex := func(operation, value uintptr) {
		_, _, errno := syscall.Syscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), operation, value, 0, 0, 0)
		check(errno == 0 || errno == syscall.EAGAIN || errno == syscall.EINTR, "futex to return 0, EAGAIN or EINTR")
	}
	return blockingCall{
		arm: func() { atomic.StoreInt32(word, 0) },
		enter: func() {
			futex(futexWait, 0)
			for atomic.LoadInt32(word) == 0 {
				futex(futexWait, 0)
			}
		},
		release: func() {
			atomic.StoreInt32(word, 1)
			futex(futexWake, 1)
		},
		hasNonblockingForm: true,
	}
}

func newFlockCall() blockingCall {
	file := createTempFile()
	contendingFile, err := os.Open(fmt.Sprint("/proc/self/fd/", file.Fd()))
	checkError(err)
	flock := func(f *os.File, how int) { checkError(syscall.Flock(int(f.Fd()), how)) }
	return blockingCall{
		arm: func() {
			flock(file, syscall.LOCK_UN)
			flock(contendingFile, syscall.LOCK_EX|syscall.LOCK_NB)
		},
		enter:              func() { flock(file, syscall.LOCK_EX) },
		release:            func() { flock(contendingFile, syscall.LOCK_UN) },
		hasNonblockingForm: true,
	}
}

func newFsyncCall() blockingCall {
	file, block := createDiskFile(), make([]byte, blockSize)
	return blockingCall{
		arm: func() {
			_, err := file.WriteAt(block, 0)
			checkError(err)
		},
		enter: func() { checkError(file.Sync()) },
	}
}

func newReadCall() blockingCall {
	file, block := createDiskFile(), make([]byte, blockSize)
	adviseFile(file, fadvRandom)
	return blockingCall{
		arm: func() { adviseFile(file, fadvDontNeed) },
		enter: func() {
			_, err := file.ReadAt(block, 0)
			checkError(err)
		},
		hasNonblockingForm: true,
	}
}

func newWaitpidCall() blockingCall {
	var child *exec.Cmd
	var closeInput func() error
	return blockingCall{
		arm: func() {
			child = exec.Command("/bin/cat")
			child.Env = []string{}
			input, err := child.StdinPipe()
			checkError(err)
			output, err := child.StdoutPipe()
			checkError(err)
			checkError(child.Start())
			transferMessage(input.Write, []byte{0})
			transferMessage(output.Read, []byte{0})
			closeInput = input.Close
		},
		enter:   func() { checkError(child.Wait()) },
		release: func() { checkError(closeInput()) },
	}
}

func createTempFile() *os.File {
	directory := os.Getenv("TMPDIR")
	if directory == "" {
		directory = "/var/tmp"
	}
	file, err := os.CreateTemp(directory, "bench-")
	checkError(err)
	checkError(os.Remove(file.Name()))
	transferMessage(file.Write, make([]byte, blockSize))
	checkError(file.Sync())
	return file
}

func createDiskFile() *os.File {
	file := createTempFile()
	var filesystem syscall.Statfs_t
	checkError(syscall.Fstatfs(int(file.Fd()), &filesystem))
	if filesystem.Type == tmpfsMagic {
		skipWorkload("TMPDIR is on tmpfs; expected a disk-backed file system")
	}
	return file
}

func adviseFile(file *os.File, advice uintptr) {
	_, _, errno := syscall.Syscall6(syscall.SYS_FADVISE64, file.Fd(), 0, 0, advice, 0, 0)
	check(errno == 0, "fadvise to return 0")
}
