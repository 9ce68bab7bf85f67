// Command corpus builds the corpus of the end-to-end tests from the providers' releases. Run it with `make corpus`.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	log.SetFlags(0)
	list := flag.String("releases", "test/corpus/releases.yaml", "the `file` that lists the releases")
	lcm := flag.String("lcm", "lcm", "the lcm `program` that downloads them")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Print("usage: corpus [-releases FILE] [-lcm PROGRAM] DIR")
		os.Exit(2)
	}
	// A signal only cancels, so that the servers are stopped and the unfinished folder is removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := build(ctx, *list, *lcm, flag.Arg(0))
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		log.Fatalf("the corpus was not built: %v", err)
	}
}
