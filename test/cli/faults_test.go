package cli_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestRacingRuns(t *testing.T) {
	t.Parallel()
	p := publish(t)
	var runs sync.WaitGroup
	for i := range 20 {
		runs.Go(func() {
			args, want := generate, p.want
			if i >= 16 {
				args, want = []string{"cache", "prune", "--all"}, "Removed"
			}
			result := p.Try("lcm", args...)
			if result.Code != 0 || !strings.HasPrefix(result.Stdout, want) || strings.Contains(result.Stderr, "Warning") {
				t.Errorf("%v: %+v", args, result)
			}
		})
	}
	runs.Wait()
	p.LCM("cache", "verify")
	p.generates(p.User)
	p.generates(p.User, "--offline")
}

// TestKilledRuns kills a run during each of its requests, and a seeded moment after each.
func TestKilledRuns(t *testing.T) {
	t.Parallel()
	p, random := publish(t), rand.New(rand.NewPCG(7, 1))
	p.registry.Requests()
	p.generates(p.User)
	for point := range 2 * len(p.registry.Requests()) {
		user, delay := p.Cold(), time.Duration(point%2*random.IntN(8000))*time.Microsecond
		var seen atomic.Int32
		run, started := user.Command("lcm", generate...), make(chan struct{})
		p.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			if <-started; int(seen.Add(1)) == point/2+1 {
				time.AfterFunc(delay, func() { _ = run.Process.Kill() })
			}
			registry.ServeHTTP(w, r)
		})
		harness.Check(t, run.Start())
		close(started)
		_ = run.Wait()
		p.registry.Inject(nil)
		p.rightOrRefused(user.Try("lcm", append(generate, "--offline")...))
		p.generates(user)
	}
}

func TestDamagedCache(t *testing.T) {
	t.Parallel()
	p, vendor := publish(t), harness.NewSigner(t)
	vendor.Sign(t, p.acme)
	p.Write("vendor.pub", vendor.Public)
	user := p.With("LCM_CACHE_DIR="+p.Path("warm"), "LCM_BOM="+p.bom("signed.yaml", "publicKey: vendor.pub"))
	p.generates(user)
	files := append(harness.Must(filepath.Glob(p.Path("warm/blobs/*/*")))(t), harness.Must(filepath.Glob(p.Path("warm/refs/*")))(t)...)
	for _, file := range files {
		whole := harness.Must(os.ReadFile(file))(t)
		altered := bytes.Clone(whole)
		altered[len(altered)*9/10] ^= 1
		for _, damaged := range [][]byte{whole[:len(whole)/2], altered} {
			harness.Check(t, os.WriteFile(file, damaged, 0o644))
			p.rightOrRefused(user.Try("lcm", append(generate, "--offline")...))
			p.generates(user)
		}
		harness.Check(t, os.WriteFile(file, whole, 0o644))
	}

	harness.Check(t, os.WriteFile(files[0], []byte("damaged"), 0o644))
	if found := user.Try("lcm", "cache", "verify"); found.Code != 1 || !strings.Contains(found.Stdout, files[0]) {
		t.Errorf("verify: %+v", found)
	}
	user.LCM("cache", "verify")
	user.LCM("provider", "pull")
	p.generates(user, "--offline")
}

// TestFullDisk has the kernel fail every write past a few bytes, as a full disk does.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("this system has no sh to limit the size of files with")
	}
	p := publish(t)
	for _, blocks := range []string{"0", "1"} {
		user := p.Cold()
		limited := func(args ...string) harness.Result {
			return user.Try("sh", append([]string{"-c", `ulimit -f "$0"; exec lcm "$@"`, blocks}, args...)...)
		}
		if result := limited(generate...); result.Stdout != p.want || strings.Count(result.Stderr, "cannot write to the cache") != 1 {
			t.Errorf("generate: %+v", result)
		}
		before := p.Read("bom.yaml")
		for _, args := range [][]string{
			{"provider", "pull"}, {"bom", "lock"}, {"bom", "copy", "full.tar"}, {"bundle", "pull", p.acme, "pulled"},
		} {
			if result := limited(args...); result.Code != 1 || !strings.Contains(result.Stderr, "file too large") {
				t.Errorf("%v: %+v", args, result)
			}
		}
		if p.Read("bom.yaml") != before {
			t.Error("the BOM has changed")
		}
		user.LCM("cache", "verify")
		p.generates(user)
	}
	p.LCM("bom", "copy", "full.tar")
	p.generates(p.Cold(), "--bom", "full.tar")
}

func TestFaultyRegistry(t *testing.T) {
	t.Parallel()
	status := func(code int) harness.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
		}
	}
	body := func(change func([]byte) []byte) harness.Fault {
		return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			answer := httptest.NewRecorder()
			registry.ServeHTTP(answer, r)
			maps.Copy(w.Header(), answer.Header())
			if w.WriteHeader(answer.Code); answer.Body.Len() > 0 {
				_, _ = w.Write(change(answer.Body.Bytes()))
			}
		}
	}
	for name, fault := range map[string]harness.Fault{
		"429":     status(http.StatusTooManyRequests),
		"503":     status(http.StatusServiceUnavailable),
		"dropped": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"cut":     body(func(data []byte) []byte { return data[:len(data)/2] }),
		"altered": body(bytes.ToUpper),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := publish(t)
			var failed sync.Map
			p.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
				if _, before := failed.LoadOrStore(r.URL.Path, true); before {
					registry.ServeHTTP(w, r)
				} else {
					fault(w, r, registry)
				}
			})
			p.generates(p.User)

			cold := p.Cold()
			p.registry.Inject(fault)
			cold.Refused("infrastructure-acme: oci://"+p.registry.Host, generate...)
			p.rightOrRefused(p.Try("lcm", generate...))
			p.registry.Inject(nil)
			cold.LCM("cache", "verify")
			p.generates(cold)
		})
	}
}

func TestRetryAfterAndStall(t *testing.T) {
	t.Parallel()
	p := publish(t)
	var first atomic.Pointer[time.Time]
	p.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if first.CompareAndSwap(nil, new(time.Now())); time.Since(*first.Load()) < 3*time.Second {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		registry.ServeHTTP(w, r)
	})
	p.generates(p.User)

	p.Write("config/config.yaml", "stallTimeout: 300ms")
	p.registry.Inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	p.Cold().Refused("stallTimeout", generate...)
	harness.Contains(t, p.LCM(generate...).Stderr, "using the cached copy")
}
