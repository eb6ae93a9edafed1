// Package hallmarktest tests guarded routes: with the real service and emulated phones, or with a stub that needs no
// binary.
package hallmarktest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	hallmark "hallmark.example/backends/go"
)

const timeout = 30 * time.Second

// A Level is what a guard demands, and what a phone sends.
type Level string

// The levels, from the weakest.
const (
	Token     Level = "token"
	Proof     Level = "proof"
	Assertion Level = "assertion"
)

// Guards gives each guard's level.
type Guards map[string]Level

// A Service is the real service, under a test root. Its methods fail the test if they cannot do their job.
type Service struct {
	// Client checks requests against this service. Give it to the handler under test.
	Client *hallmark.Client
	// Config made that client.
	Config hallmark.Config

	t         testing.TB
	binary    string
	folder    string
	variables []string
}

// Start runs `hallmark serve` for the apps of your config until the test ends, and replaces the config's URLs and key.
// The binary is $HALLMARK_BINARY, or hallmark on the path.
func Start(t testing.TB, config hallmark.Config, guards Guards) *Service {
	t.Helper()
	binary, err := exec.LookPath(cmp.Or(os.Getenv("HALLMARK_BINARY"), "hallmark"))
	if err != nil {
		t.Fatal("The hallmark command was not found. Put it on the path, or set HALLMARK_BINARY.")
	}
	s := &Service{t: t, folder: t.TempDir(), Config: config}
	s.Config.Key, s.Config.TestRoot = rand.Text()+rand.Text(), true
	s.binary, err = filepath.Abs(binary)
	s.require(err)
	// The developer's own HALLMARK_ variables may name a real deployment.
	s.variables = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HALLMARK_") })
	s.variables = append(s.variables, "HALLMARK_ADMIN_KEY="+s.Config.Key, "no_proxy=*")
	s.write("root.pem", []byte(s.Run("emulate", "root")))
	s.variables = append(s.variables, "HALLMARK_CONFIG="+s.write("settings.json", s.settings(guards)))
	s.serve()
	// A backend with only the public URL sees no revocations, and its tests should show that.
	if config.PrivateURL == "" {
		s.Config.PrivateURL, s.Config.Key = "", ""
	}
	s.Client, err = hallmark.New(s.Config)
	s.require(err)
	t.Cleanup(s.Client.Close)
	return s
}

// Run runs a hallmark command against this service, and returns its output.
func (s *Service) Run(args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), timeout)
	defer cancel()
	var stderr bytes.Buffer
	command := s.command(ctx, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		s.t.Fatalf("hallmark %s failed: %v: %s%s", strings.Join(args[:min(len(args), 2)], " "), err, &stderr, output)
	}
	return strings.TrimSpace(string(output))
}

// ApplyPolicy replaces the policy, such as with `{ guards: { pay: { mode: "observe" } } }`.
func (s *Service) ApplyPolicy(policy string) {
	s.t.Helper()
	s.Run("policy", "apply", s.write(rand.Text(), []byte(policy)))
	s.require(s.Client.Refresh(s.t.Context()))
}

func (s *Service) settings(guards Guards) []byte {
	var apps []any
	for _, app := range s.Config.Apps {
		if isAndroid(app) {
			apps = append(apps, map[string]any{"id": app, "signers": []string{s.Run("emulate", "signer")}})
		} else {
			apps = append(apps, app)
		}
	}
	named := map[string]any{}
	for name, level := range guards {
		named[name] = map[string]any{"level": level, "body": "forwarded"}
	}
	settings, err := json.Marshal(map[string]any{
		"listen": "127.0.0.1:0", "private_listen": "127.0.0.1:0", "requests_per_address": 0, "requests_per_instance": 0,
		"apps": apps, "guards": named,
	})
	s.require(err)
	return settings
}

func (s *Service) serve() {
	s.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	command := s.command(ctx, "serve", "--test-root", "root.pem")
	log, err := command.StderrPipe()
	s.require(err)
	s.require(command.Start())
	s.t.Cleanup(func() {
		stop()
		// The error only says that the service was killed.
		_ = command.Wait()
	})
	defer time.AfterFunc(timeout, stop).Stop()
	var earlier []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var line struct {
			Event, URL    string
			PrivateListen string `json:"private_listen"`
		}
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Event == "started" {
			s.Config.URL, s.Config.PrivateURL = line.URL, "http://"+line.PrivateListen
			s.variables = append(s.variables, "HALLMARK_ADMIN_URL="+s.Config.PrivateURL)
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		earlier = append(earlier, lines.Text())
	}
	s.t.Fatalf("hallmark serve did not start: %s", strings.Join(earlier, "\n"))
}

func (s *Service) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.binary, args...)
	command.Dir, command.Env = s.folder, s.variables
	return command
}

// write returns the file's path.
func (s *Service) write(name string, content []byte) string {
	s.t.Helper()
	path := filepath.Join(s.folder, name)
	s.require(os.WriteFile(path, content, 0o600))
	return path
}

func (s *Service) require(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func isAndroid(app string) bool { return strings.HasPrefix(app, "android:") }
