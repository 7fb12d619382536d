// Computes, allocates and hands work between goroutines, so that the collector, the scheduler and
// preemption all show. A right profile has main.spin and main.allocate under their goroutines.
package main

import (
	"fmt"
	"sync"
	"time"
)

var kept [4096][]byte

//go:noinline
func spin(rounds int) (x uint64) {
	for ; rounds > 0; rounds-- {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func allocate(count int) {
	for i := 0; i < count; i++ {
		kept[i%len(kept)] = make([]byte, 64+i%4096)
	}
}

func relay(count int) {
	numbers := make(chan int)
	go func() {
		for i := 0; i < count; i++ {
			numbers <- i
		}
		close(numbers)
	}()
	for range numbers {
		time.Now()
	}
}

func main() {
	var group sync.WaitGroup
	for _, work := range []func(){
		func() { spin(400000000) },
		func() { allocate(400000) },
		func() { relay(300000) },
	} {
		group.Add(1)
		go func(work func()) {
			work()
			group.Done()
		}(work)
	}
	group.Wait()
	fmt.Println("done")
}
