// Standin plays the small programs of a cluster that no package provides. The name that it runs under chooses which.
package main

import (
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

func main() {
	switch name := filepath.Base(os.Args[0]); name {
	case "pause":
		// The first process of a pod adopts orphans, and the kernel reaps them if their signal is ignored.
		signal.Ignore(syscall.SIGCHLD)
		awaitStop()
	case "coredns":
		go answerProbes(":8080")
		go answerProbes(":8181")
		awaitStop()
	case "etcd":
		log.Fatal(syscall.Exec("/usr/bin/etcd", olderEtcdFlags(os.Args), os.Environ()))
	case "haproxy":
		// The docker provider's config asks for 100000 connections, which need more files than root may be allowed to open.
		log.Fatal(syscall.Exec("/usr/sbin/haproxy", append([]string{name, "-n", "2000"}, os.Args[1:]...), os.Environ()))
	default:
		log.Fatalf("there is no stand-in for %s", name)
	}
}

func awaitStop() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}

// answerProbes says OK to every request. It does without net/http, since each pod runs a copy of this program.
func answerProbes(address string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			defer conn.Close()
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n")
		}()
	}
}

// olderEtcdFlags gives the flags that kubeadm writes for etcd 3.6 the names that they have in 3.5.
func olderEtcdFlags(args []string) []string {
	var older []string
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--feature-gates="):
			arg = "--experimental-initial-corrupt-check=true"
		case strings.HasPrefix(arg, "--watch-progress-notify-interval="):
			arg = "--experimental-" + strings.TrimPrefix(arg, "--")
		}
		older = append(older, arg)
	}
	return older
}
