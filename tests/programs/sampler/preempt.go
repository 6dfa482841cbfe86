// The collector can stop these loops only by a signal. cgo makes the program dynamic.
package main

// static long twice(long n) { for (volatile int i = 0; i < 1000000; i++); return 2 * n; }
import "C"
import (
	"fmt"
	"runtime"
)

func main() {
	for i := 0; i < 2; i++ {
		go func() {
			for {
			}
		}()
	}
	sum := 0
	for i := 0; i < 20; i++ {
		runtime.GC()
		sum += int(C.twice(C.long(i)))
	}
	fmt.Println(sum)
}
