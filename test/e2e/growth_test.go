//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// lines joins a format, filled with each number below count.
func lines(count int, format string) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// memoryOf returns the bytes that a process and its children hold, with shared pages counted once.
func memoryOf(pid int) (total int) {
	pids := []string{strconv.Itoa(pid)}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is valid
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		pids = append(pids, strings.Fields(string(children))...)
	}
	for _, pid := range pids {
		rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // the process may have ended
		_, after, _ := strings.Cut(string(rollup), "\nPss:")
		kilobytes, _ := strconv.Atoi(strings.Fields(after + " 0")[0])
		total += kilobytes << 10
	}
	return total
}

// peakMemory runs lcm, and returns the most that it and its workers held together.
func peakMemory(user *harness.User, program string, args ...string) (peak int) {
	cmd := user.Command(program, args...)
	harness.Check(user.T, cmd.Start())
	for done := async(cmd.Wait); ; {
		select {
		case err := <-done:
			harness.Check(user.T, err)
			return peak
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, memoryOf(cmd.Process.Pid))
		}
	}
}

func async(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func TestMemoryOnManyCores(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t).With("GOMAXPROCS=64")
	peak := peakMemory(user, "lcm", "cluster", "generate", "-i", "docker", "-f", user.Write("features.yaml", allFeatures),
		"--fleet", user.Write("fleet.yaml", lines(100, "---\nCLUSTER_NAME: c%d\n")), "--output-dir", "out", "--skip-rule", "feature")
	t.Logf("%d MB", peak/1e6)
	if peak == 0 || peak > 1e9 {
		t.Errorf("100 clusters take %d MB", peak/1e6)
	}
}

// BenchmarkGrowth reports how many times longer a job takes that is ten times larger.
func BenchmarkGrowth(b *testing.B) {
	user := harness.NewUser(b)
	generate := func(more ...string) []string {
		return append([]string{"cluster", "generate", "demo", "-i", "docker"}, more...)
	}
	for name, c := range map[string]struct {
		size int
		args func(size int) []string
	}{
		"zones": {1000, func(size int) []string {
			return generate("--set", "ENABLE_MHC=true", "--set", "WORKER_ZONES="+lines(size, "z%d,"))
		}},
		"overlays": {300, func(size int) (args []string) {
			for i := range size {
				overlay := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}", i)
				args = append(args, "--overlay", user.Write(fmt.Sprint(i, ".yaml"), overlay))
			}
			return generate(args...)
		}},
		"variables": {3000, func(size int) []string {
			user.Write("site/schema.yaml", "#@data/values-schema\n---\n"+lines(size, "#@schema/validation min_len=1\nVARIABLE_%d: ''\n"))
			user.Write("site/note.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}")
			return generate("--overlay", "site", "-f", user.Write("values.yaml", lines(size, "UNREAD_%d: a\n")))
		}},
		"findings": {20000, func(size int) []string {
			manifest := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" + lines(size, "  k%d: 1\n")
			return []string{"cluster", "validate", user.Write("in.yaml", manifest)}
		}},
	} {
		b.Run(name, func(b *testing.B) {
			measure := func(size int) float64 {
				args, start := c.args(size), time.Now()
				user.Try("lcm", args...)
				return time.Since(start).Seconds()
			}
			small, large := measure(c.size/10), measure(c.size)
			b.ReportMetric(large, "s")
			b.ReportMetric(large/small, "times")
		})
	}
}
